def moment_bayes_factor(problem):
    raise NotImplementedError


closest_bayes_factor = predictive_bayes_factor = moment_bayes_factor
