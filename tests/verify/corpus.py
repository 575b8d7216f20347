"""Claims of known truth, one a line: the claim, then its assumptions after each semicolon."""


def _read(text):
    rows = [[part.strip() for part in line.split(";")] for line in text.strip().splitlines()]
    return [(row[0], row[1:]) for row in rows]


IDENTITIES = _read("""
loggamma(a + 1) - loggamma(a) = log(a); a > 0
loggamma(a + 3) = loggamma(a) + log(a*(a + 1)*(a + 2)); a > 0
gamma(a + 1) = a*gamma(a)
gamma(a + 2)/gamma(a - 1) = a^3 - a; a > 1
gamma(a)*gamma(a + 1/2) = 2^(1 - 2*a)*gamma(1/2)*gamma(2*a); a > 0
loggamma(2*a) = loggamma(a) + loggamma(a + 1/2) + (2*a - 1)*log(2) - loggamma(1/2); a > 0
gamma(x)*gamma(x + 1/3)*gamma(x + 2/3) = 2*gamma(1/2)^2*3^(1/2 - 3*x)*gamma(3*x); x > 0
gamma(x/2)*gamma((x + 1)/2) = 2^(1 - x)*sqrt(pi)*gamma(x); x > 0; pi = acos(-1)
gamma(x)*gamma(1 - x) = pi/sin(pi*x); 0 < x < 1; pi = acos(-1)
digamma(x + 1) = digamma(x) + 1/x; x > 0
digamma(2*x) = (digamma(x) + digamma(x + 1/2))/2 + log(2); x > 0
trigamma(x) - trigamma(x + 2) = 1/x^2 + 1/(x + 1)^2; x > 0
digamma(1) - digamma(1/2) = 2*log(2)
exp(loggamma(a + b)) = gamma(a + b); a, b > 0
beta(a + 1, b)/beta(a, b) = a/(a + b); a, b > 0
binomial(n, k) + binomial(n, k + 1) = binomial(n + 1, k + 1); 0 <= k < n; n, k integer
gamma(10^9 + 1)/gamma(10^9) = 10^9
log(x*y) = log(x) + log(y); x > 0; y > 0
log(x^2) = 2*log(-x); x < 0
log(x*y) = log(-x) + log(-y); x < 0; y < 0
log(1 - x^2) = log(1 - x) + log(1 + x); -1 < x < 1
log(1 - sqrt(x)) + log(1 + sqrt(x)) = log(1 - x); 0 < x < 1
log(1 + exp(x)) - log(1 + exp(-x)) = x
log(4*p^2*(1 - p)^2/(2*p*(1 - p))^2) + log(12) = 2*log(2) + log(3); 0 < p < 1
log(x + sqrt(x^2 + 1)) = -log(sqrt(x^2 + 1) - x)
sqrt(x^2) = x; x >= 0
sqrt(x^2) = abs(x)
sqrt(x^2 - 2*x + 1) = 1 - x; x < 1
sqrt(a*b) = sqrt(a)*sqrt(b); a >= 0; b >= 0
sqrt((p1 + p2)^2) + sqrt((1 - p1)^2) = 1 + p2; p1, p2, p3 > 0; p1 + p2 + p3 = 1
sqrt(3 + 2*sqrt(2)) = 1 + sqrt(2)
sqrt(x + 2*sqrt(x - 1)) = 1 + sqrt(x - 1); x >= 1
1/(sqrt(x + 1) + sqrt(x)) = sqrt(x + 1) - sqrt(x); x > 0
(x^a)^b = x^(a*b); x > 0
(2*p*(1 - p))^k*p^(2*j) = 2^k*p^(k + 2*j)*(1 - p)^k; 0 < p < 1
x^(a + 1) = x*x^a; x >= 0; a > 0
4^x*9^x = 6^(2*x)
exp(a*log(b)) = b^a; b > 0
exp(-(x - m)^2/s)*exp(-m^2) = exp(-x^2/(s + 1))*exp(-(m - x/(s + 1))^2*(s + 1)/s); s > 0
gamma(1/3)*gamma(5/6) = 2^(1/3)*gamma(1/2)*gamma(2/3)
sqrt((exp(x) - 1)^2) = exp(x) - 1; x > 0
x = log(2); exp(x) = 2
(-1)^(2*n) = 1; n integer
(-1)^(n^2) = (-1)^n; n integer
(x^2)^n = x^(2*n); n integer; x != 0
x^2 - y^2 = x - y; x + y = 1
(x + y)^2 = 1 + 2*x*y; x^2 + y^2 = 1
log(x) + log(y) = 0; x*y = 1; x > 0
x^3 = 2*x; x^2 = 2
x^2 = x; 0 <= x <= 1; x integer
gamma(x) = 6; x^2 = 16; x > 0
abs(x - 1) = x - 1; 1 < x < 1 + 1e-30
(x^2 - 1)/(x - 1) = x + 1
max(x, y) + min(x, y) = x + y
sin(2*x) = 2*sin(x)*cos(x)
cosh(x)^2 - sinh(x)^2 = 1
atan(x) + atan(1/x) = acos(0); x > 0
(x + y + z)^12 = (x^2 + y^2 + z^2 + 2*x*y + 2*y*z + 2*x*z)^6
""")

INEQUALITIES = _read("""
x^2 + y^2 >= 2*x*y
x^2 - x*y + y^2 + 1 > 0
x^2 + y^2 + z^2 >= x*y + y*z + z*x
x^4*y^2 + x^2*y^4 + 1 >= 3*x^2*y^2
x^4 - 4*x + 4 > 0
0 < p*(1 - p) <= 1/4; 0 < p < 1
(a + b)/2 >= sqrt(a*b); a, b >= 0
(a + b)/2 > sqrt(a*b); a, b > 0; a != b
sqrt(a + b) <= sqrt(a) + sqrt(b); a, b >= 0
p1*p2*p3 <= 1/27; p1, p2, p3 > 0; p1 + p2 + p3 = 1
p1*p2*p3 <= 1/27; p1, p2, p3 >= 0; p1 + p2 + p3 = 1
p1^2 + p2^2 + p3^2 + p4^2 >= 1/4; p1 + p2 + p3 + p4 = 1
a^2 + b^2 + c^2 + d^2 + e^2 < 1; a, b, c, d, e > 0; a + b + c + d + e = 1
0 < p1 + p2/2 < 1; p1, p2 > 0; p1 + p2 < 1
a/(b + c) + b/(a + c) + c/(a + b) >= 3/2; a, b, c > 0
(a*x + b*y + c*z)^2 <= (a^2 + b^2 + c^2)*(x^2 + y^2 + z^2)
s11 + s22 - 2*s12 > 0; s11, s22 > 0; s11*s22 > s12^2
abs(x + y) <= abs(x) + abs(y)
x + y <= sqrt(2); x^2 + y^2 = 1
x^2 + 1e-40 > 0
n^2 >= n; n integer
n >= 1; n > 0; n integer
2^n >= n + 1; n >= 0; n integer
log(x) <= x - 1; x > 0
log(1 + x) < x; x > 0
log(1 + x) >= x - x^2/2; x >= 0
log(x) > log(y); x > y > 0
log(x) < sqrt(x); x > 0
exp(x) >= 1 + x
exp(x) > 1 + x + x^2/2; x > 0
exp(x) < exp(y); x < y
exp(x) + exp(-x) >= 2
x*log(x) >= -exp(-1); x > 0
(1 + 1/n)^n < exp(1); n > 0
(1 + x)^n >= 1 + n*x; x > 0; n >= 1
p*log(p/q) + (1 - p)*log((1 - p)/(1 - q)) >= 0; 0 < p < 1; 0 < q < 1
p*log(p/q) + (1 - p)*log((1 - p)/(1 - q)) >= 2*(p - q)^2; 0 < p < 1; 0 < q < 1
-p*log(p) - (1 - p)*log(1 - p) <= log(2); 0 < p < 1
a*log(2*a/(a + 1)) + log(2/(a + 1)) <= a + 1 - 2*sqrt(a); a > 0
log((a + b)/2) >= (log(a) + log(b))/2; a, b > 0
log(1 + exp(x)) > x
(x + y + z + 1)^1000 >= 0
digamma(x) < log(x); x > 0
digamma(x + 1) > log(x); x > 0
digamma(a + b) > digamma(a); a, b > 0
gamma(x) > 0; x > 0
gamma(x + 1) > gamma(x); x > 1
gamma(x) > 0.88; 1 < x < 2
loggamma(x) + loggamma(x + 2) > 2*loggamma(x + 1); x > 0
exp(acos(-1)) > acos(-1)^exp(1)
sin(x) <= x; x >= 0
x^2 + 1 != 0
""")

FALSE = _read("""
sqrt(x^2) = x
log(x^2) = 2*log(x)
log(x*y) = log(x) + log(y)
sqrt(a*b) = sqrt(a)*sqrt(b)
(x^a)^b = x^(a*b)
(x*y)^a = x^a*y^a
(-1)^(2*n) = 1
gamma(a + 1) = a*gamma(a) + 1e-40; a > 0
loggamma(a + 1) - loggamma(a) = log(a)*(1 + 1e-40); a > 0
digamma(x + 1) = digamma(x) + 1/x + 1e-300; x > 0
gamma(a)*gamma(a + 1/2) = 2^(1 - 2*a)*sqrt(pi)*gamma(2*a); a > 0
exp(x*(1 + 1e-40)) = exp(x)
log(1 + exp(x)) = x; x > 1000
exp(acos(-1)*sqrt(163)) = 262537412640768744
sqrt((x - 10^30)^2) = 10^30 - x
sqrt((x - 1e-30)^2) = x - 1e-30; x > 0
x^2 = x; 1 < x < 1 + 1e-35
sqrt((x - y)^2) = y - x; 0 < x < 1e-20; 0 < y < 1e-20
x^2 > 0
(x - 12345/678)^2 > 0
(x^2 - 2)^2 > 0
(x - 3)^2 + (y - 7/5)^2 > 0
(log(x) - 3)^2 > 0; x > 0
exp(x) > 1 + x
x*log(x) > -exp(-1); x > 0
x*log(x) >= -exp(-1) + 1e-40; x > 0
gamma(x) > 0.885604; x > 0
gamma(x) > 0
(x - 1234.5)^2 >= 1e-40
x^3 - 7*x + 7 > 0; x > 0
exp(-10^6*(x - 1234.5)^2) < 1/2
log(x) < 1000; x > 0
x^100 < exp(x); x > 2
log(x) < x^(1/100); x > 10^200 ; x < 10^400
x < 10^50
x > 1e-60; x > 0
p*(1 - p) < 1/4; 0 < p < 1
p1*p2*p3 < 1/27; p1, p2, p3 > 0; p1 + p2 + p3 = 1
p1*p2*p3 <= 1/27 - 1e-40; p1, p2, p3 > 0; p1 + p2 + p3 = 1
a*b*c*d*e*f < 1e-5; a, b, c, d, e, f > 0; a + b + c + d + e + f = 1
x + y < sqrt(2); x^2 + y^2 = 1
x = sqrt(2); x^2 = 2
x = 0; x*y = 0
x*y > 0; x, y >= 0
x = y; (x - 100)^2 + (y - 200)^2 < 1e-20
n^2 >= n
2^n >= n^2; n >= 0; n integer
(-1)^n = 1; n integer
n^2 != 1369; n integer
x^a > 0; x >= 0; a > 0
x^(a + 1) = 0; x = 0; a >= -1
sign(x)^2 = 1
floor(x + 1/2) = floor(x)
binomial(n, k) > 0; n, k >= 0; n, k integer
atan(x) + atan(1/x) = acos(0)
1/x < 1/y; x > y
gamma(a + 1) = a*gamma(a) + 1; a > 10^6
1 = 2
""")
