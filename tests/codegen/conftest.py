import functools

import pytest

from tests.codegen.models import IN_CI, formulas, models_for
from tests.codegen.runners import RUNNERS, MissingToolchain


@pytest.fixture(scope="session")
def runners(tmp_path_factory):
    """The runner of a target. Without its toolchain a test skips, or in CI fails."""

    @functools.cache
    def runner(target):
        models = {model: formulas(model) for model in models_for(target)}
        try:
            made = RUNNERS[target](target, models, tmp_path_factory.mktemp(target))
        except MissingToolchain as reason:
            (pytest.fail if IN_CI else pytest.skip)(f"cannot run {target}: {reason}")
        if target == "c" and not IN_CI:
            made.flags += ("-DSYMPRIOR_NO_CLONES",)
        return made

    return runner
