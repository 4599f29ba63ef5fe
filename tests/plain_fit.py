"""A plain maximum likelihood for every family and link, which shares no code with glmkit.

Likelihoods are the textbook's, summed in extended precision. Curvatures are finite differences.
The edge of a link's range is a constraint on each step, and theta is profiled from a grid.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

MEANS = {
    "identity": lambda eta: eta,
    "log": np.exp,
    "inverse": lambda eta: 1 / eta,
    "sqrt": np.square,
}
PREDICTORS = {
    "identity": lambda mu: mu,
    "log": np.log,
    "inverse": lambda mu: 1 / mu,
    "sqrt": np.sqrt,
    "logit": special.logit,
    "probit": special.ndtri,
    "cloglog": lambda mu: np.log(-np.log1p(-mu)),
}
# The derivative of the mean's logarithm.
GROWTHS = {
    "identity": lambda eta: 1 / eta,
    "log": np.ones_like,
    "inverse": lambda eta: -1 / eta,
    "sqrt": lambda eta: 2 / eta,
}
NOT_CONVEX = {
    ("gaussian", "log"),
    ("gaussian", "inverse"),
    ("gamma", "identity"),
    ("negative-binomial", "identity"),
    ("negative-binomial", "sqrt"),
}


class Maximum(NamedTuple):
    misfit: float  # the deviance; with theta, -2 log-likelihood less that of a saturated Poisson
    rank: int
    eta: np.ndarray
    theta: float = np.inf


def log_chances(link, eta):
    """The logarithms of the two outcomes' probabilities, accurate far into the tails."""
    if link == "logit":
        return -np.logaddexp(0, -eta), -np.logaddexp(0, eta)
    if link == "cloglog":
        return np.where(eta < -40, eta, np.log(-np.expm1(-np.exp(eta)))), -np.exp(eta)
    if link == "log":
        return eta, np.log(-np.expm1(eta))
    tail = special.log_ndtr(-np.abs(eta).astype(float)).astype(eta.dtype)
    body = np.log1p(-np.exp(tail))
    return np.where(eta < 0, tail, body), np.where(eta < 0, body, tail)


def times(count, values):
    return np.where(count > 0, count * values, 0)


def unit_deviance(family, link, y, eta, theta=np.inf):
    if family == "tweedie":  # `theta` is the power
        up, down = theta - 1, 2 - theta
        own = times(y, np.exp(-up * eta) - y**-up / down) / up
        return 2 * (own + np.exp(down * eta) / down)
    y, eta = y.astype(np.longdouble), eta.astype(np.longdouble)
    if family == "binomial":
        log_p, log_q = log_chances(link, eta)
        return 2 * (times(y, np.log(y) - log_p) + times(1 - y, np.log1p(-y) - log_q))
    mu = MEANS[link](eta)
    if family == "gaussian":
        return (y - mu) ** 2
    if family == "gamma":
        return 2 * (y / mu - 1 - np.log(y / mu))
    own = times(y, np.log(y) - (eta if link == "log" else np.log(mu)))
    if theta == np.inf:
        return 2 * (own - y + mu)
    return 2 * (own - (y + theta) * (np.log1p(y / theta) - np.log1p(mu / theta)))


def score(family, link, y, eta, theta=np.inf):
    """Minus half the derivative of the unit deviance."""
    if family == "binomial":
        log_p, log_q = log_chances(link, eta)
        log_rise = {
            "logit": lambda: log_p + log_q,
            "probit": lambda: -(eta**2 + np.log(2 * np.pi)) / 2,
            "cloglog": lambda: eta + log_q,
            "log": lambda: eta,
        }[link]()
        others = np.exp(eta if link == "cloglog" else log_rise - log_q)
        return times(y, np.exp(log_rise - log_p)) - times(1 - y, others)
    if family == "tweedie":
        return times(y, np.exp((1 - theta) * eta)) - np.exp((2 - theta) * eta)
    if link == "log":
        eta = eta.clip(-300, 300)
    mu = MEANS[link](eta)
    spread = {"gaussian": 1 / mu, "gamma": mu}.get(family, 1 + mu / theta)
    return (y - mu) / spread * GROWTHS[link](eta)


def theta_terms(y, theta):
    """What a negative binomial at its mean y loses to a Poisson, in log-likelihood."""
    if theta < 1e3:
        rising = special.gammaln(y) - special.betaln(y, theta)
        small = (y + theta) * np.log1p(y / theta) - y + y * np.log(theta) - rising
        tail = special.gammaln(theta) - (theta - 0.5) * np.log(theta) + theta
        tail -= np.log(2 * np.pi) / 2
    else:
        small, tail = None, 1 / (12 * theta) - 1 / (360 * theta**3)
    total = y + theta
    stirling = np.log1p(y / theta) / 2 + tail - 1 / (12 * total) + 1 / (360 * total**3)
    return np.where(y > 0, stirling if small is None else np.where(y < 1e3, small, stirling), 0)


class Likelihood:
    """Of one model. `side` is the sign that predictors must have, or 0 if any will do."""

    def __init__(self, x, y, family, link, weights=None, offset=None):
        self.basis, self.y, self.family, self.link = span(x), y, family, link
        self.w = np.ones(len(y)) if weights is None else weights
        self.offset = np.zeros(len(y)) if offset is None else offset
        self.average = np.average(y, weights=self.w)
        self.side, self.may_touch = 0, np.zeros(len(y), dtype=bool)
        if (family, link) == ("binomial", "log"):
            self.side, self.may_touch = -1, y == 1
        elif link == "inverse":
            self.side = np.sign(self.average)
        elif link in ("identity", "sqrt") and family != "gaussian":
            self.side, self.may_touch = 1, y == 0
        self.unit = abs(PREDICTORS[link](self.average)) if self.side else 1.0

    def deviance(self, eta, theta):
        if self.side and (self.side * eta <= 0).any():
            return np.inf
        value = float(self.w @ unit_deviance(self.family, self.link, self.y, eta, theta))
        return value if value == value else np.inf

    def project(self, eta):
        return self.offset + self.basis @ (self.basis.T @ (eta - self.offset))

    def starts(self, others):
        """The average; and where there may be several maxima, the responses and `others` too."""
        flat = self.project(np.full(len(self.y), PREDICTORS[self.link](self.average)))
        if self.side and (self.side * flat <= 0).any():
            # Maximise the least margin, up to a limit.
            rows = np.column_stack([-self.side * self.basis, np.ones(len(flat))])
            limits = [(None, None)] * self.basis.shape[1] + [(None, 1)]
            goal = -np.eye(len(limits))[-1]
            found = optimize.linprog(goal, rows, self.side * self.offset / self.unit, bounds=limits)
            flat = self.offset + self.basis @ found.x[:-1] * self.unit
        yield flat
        if (self.family, self.link) in NOT_CONVEX:
            near = np.maximum(self.y / self.average, 0.1) * self.average
            others = [PREDICTORS[self.link](near), *others]
        for eta in map(self.project, others):
            for share in (0, 1e-9, 0.01, 0.1, 0.3, 0.6, 0.9):
                if self.deviance(start := self._inside(eta + share * (flat - eta)), 1.0) < np.inf:
                    yield start
                    break

    def climb(self, eta, theta=np.inf, tolerance=1e-14):
        """Newton's method from `eta`, with theta held."""
        deviance = self.deviance(eta, theta)
        for _ in range(300 if deviance < np.inf and self.basis.size else 0):
            step = self._step(eta, theta)
            for _ in range(50):
                trial = self._inside(self.project(eta + step) if self.side else eta + step)
                if (new := self.deviance(trial, theta)) <= deviance * (1 + 1e-15):
                    break
                step /= 2
            else:
                break
            eta, gain, deviance = trial, deviance - new, new
            if gain <= tolerance * (deviance + 10 * (self.family not in ("gaussian", "gamma"))):
                break
        return deviance, eta

    def _inside(self, eta):
        """Rounding must not take a row over the edge."""
        depth = self.side * eta / self.unit
        over = self.may_touch & (depth > -1e-12) & (depth < 1e-14)
        return np.where(over, self.side * 1e-14 * self.unit, eta)

    def _step(self, eta, theta):
        nudge = 1e-5 * (np.abs(eta) if self.side or self.link == "identity" else 1)
        points = eta + np.array([[-1], [0], [1]]) * nudge
        below, scores, above = self.w * score(self.family, self.link, self.y, points, theta)
        curvature = np.nan_to_num((below - above) / (2 * nudge))
        if self.may_touch.any():
            # There the difference is rounding, and some curvature keeps the step finite.
            close = self.may_touch & (np.abs(eta) < 1e-6 * self.unit)
            curvature[close] = 2 * self.w[close] * (self.link == "sqrt")
            curvature += 1e-6 * np.abs(scores) / (np.abs(eta) + self.unit)
        values, vectors = np.linalg.eigh(self.basis.T * curvature @ self.basis)
        white = self.basis @ vectors / np.sqrt(np.abs(values) + 1e-15 * np.abs(values).max())
        step = scores @ white
        rows, room = self.side * white[self.may_touch], self.side * eta[self.may_touch]
        if ((short := -room - rows @ step) > 0).any():
            # The nearest step that stays in range: Lawson and Hanson's least distance programme.
            lengths = np.linalg.norm(rows, axis=1)
            size = (short / lengths).max()
            system = np.vstack([rows.T, short / size]) / lengths
            goal = np.eye(len(system))[-1]
            left = system @ optimize.nnls(system, goal, maxiter=10_000)[0] - goal
            step = step - size * left[:-1] / left[-1]
            back = self.side * (white @ step)[self.may_touch]
            step *= np.min(np.where(back < -room - 1e-14 * self.unit, room / -back, 1))
        return white @ step

    def profile(self, eta):
        """The best theta: Poisson's, or one near a dip on a grid."""
        best = (*self.climb(eta), np.inf)

        def at(log_theta, tolerance=1e-14):
            nonlocal eta, best
            theta = np.exp(log_theta)
            deviance, eta = self.climb(eta, theta, tolerance)
            misfit = deviance + 2 * self.w @ theta_terms(self.y, theta)
            best = min(best, (misfit, eta, theta), key=lambda found: found[0])
            return misfit

        grid = np.arange(-7, np.log(self.y.max()) + 8, 1.5)
        # Outwards from 1, so that the start still counts.
        values, etas, first = {}, {}, eta
        for half in (grid[5:], grid[4::-1]):
            eta = first
            for point in half:
                values[point], etas[point] = at(point, 1e-4), eta
                if point < 0 and values[point] > best[0] + 30:
                    break
        for point in values:
            if values[point] <= min(values.get(point + gap, np.inf) for gap in (-1.5, 1.5)):
                eta = etas[point]
                limits = (point - 1.5, point + (1.5 if point < grid[-1] else 0))
                optimize.minimize_scalar(at, bounds=limits, options={"xatol": 1e-5})
        return best


def tweedie(model, power):
    """-2 log-likelihood at the best scale, and at the best power if none is given."""
    (eta,), positive = model.starts(()), model.y > 0
    y = model.y[positive]

    def at(p):
        fitted = model.climb(eta, p, 1e-11)[1]
        rates = model.w * np.exp((2 - p) * fitted) / (2 - p)
        rough = model.deviance(fitted, p) / len(fitted)  # the scale, or less
        counts = np.arange(1.0, 60 + 2 * (model.w * model.y ** (2 - p)).max() / (2 - p) / rough)
        counts, shapes = counts[:, None], counts[:, None] * (2 - p) / (p - 1)
        sizes = y * (model.w * np.exp((1 - p) * fitted) / (p - 1))[positive]
        terms = counts * np.log(rates[positive]) + shapes * np.log(sizes) - np.log(y)
        terms -= special.gammaln(counts + 1) + special.gammaln(shapes)

        def misfit(log_scale):
            logs = terms - (counts + shapes) * log_scale
            top = logs.max(axis=0)
            series = top + np.log(np.exp((logs - top).clip(-50)).sum(axis=0))
            return 2 * ((rates.sum() + sizes.sum()) / np.exp(log_scale) - series.sum())

        limits = np.log(rough) + np.array([-1, 4])
        return optimize.minimize_scalar(misfit, bounds=limits, options={"xatol": 1e-6}).fun

    if power:
        return at(float(power)), eta
    inside = optimize.minimize_scalar(at, bounds=(1.1, 1.99), options={"xatol": 1e-6})
    return min([inside.fun, *(at(end) for end in (1.1, 1.99) if abs(inside.x - end) < 0.01)]), eta


def span(x):
    x = x[:, x.any(axis=0)]
    basis, sizes, _ = np.linalg.svd(x / np.linalg.norm(x, axis=0), full_matrices=False)
    return basis[:, sizes > 1e-11]


def descend(deviance_at, step_at, eta):
    """Take steps, each halved until it helps, for as long as they do."""
    deviance = deviance_at(eta)
    for _ in range(500):
        step = step_at(eta)
        for _ in range(60):
            if (new := deviance_at(eta + step)) <= deviance:
                break
            step /= 2
        else:
            break
        eta, gain, deviance = eta + step, deviance - new, new
        if gain < 1e-14 * deviance + 1e-13:
            break
    return deviance, eta


def multinomial(basis, y, weights):
    members = y[:, None] == np.unique(y)
    count = members.shape[1] - 1

    def deviance_at(eta):
        return 2 * weights @ np.logaddexp.reduce(eta - eta[members][:, None], axis=1)

    def step_at(eta):
        p = special.softmax(eta, axis=1)[:, 1:]
        spread = weights[:, None, None] * p[:, :, None] * (np.eye(count) - p[:, None])
        hessian = np.tensordot(basis[:, :, None] * basis[:, None], spread, (0, 0)).swapaxes(1, 2)
        gradient = (basis.T * weights @ (members[:, 1:] - p)).ravel()
        solved = np.linalg.lstsq(hessian.reshape(len(gradient), -1), gradient, rcond=1e-15)[0]
        return np.pad(basis @ solved.reshape(-1, count), ((0, 0), (1, 0)))

    return descend(deviance_at, step_at, np.zeros(members.shape))


def ordinal(basis, y, link, weights):
    """Newton's method on each row's two cuts. `basis` has no intercept."""
    y = np.unique(y, return_inverse=True)[1]
    cuts = np.eye(y.max() + 2)[:, 1:-1]
    designs = np.array([np.hstack([cuts[y + k], -basis]) for k in (1, 0)])
    ends = np.array([np.where(y == y.max(), 1e3, 0), np.where(y == 0, -1e3, 0)])

    def logs(eta):
        below, above = log_chances(link, np.minimum(eta, 600))
        sides = [top + np.log1p(-np.exp(rest - top)) for top, rest in (below, above[::-1])]
        return np.where(eta.sum(axis=0) < 0, *sides)

    def scores(eta):
        below, above = log_chances(link, np.minimum(eta, 600))
        normal = -(eta**2 + np.log(2 * np.pi)) / 2
        density = {"logit": below + above, "probit": normal, "cloglog": eta + above}[link]
        return np.exp(density - logs(eta)) * [[1], [-1]] * weights

    def step_at(eta):
        nudges = 1e-5 * np.eye(2)[..., None]
        bends = np.array([scores(eta - d) - scores(eta + d) for d in nudges]) / 2e-5
        hessian = np.einsum("ani,abn,bnj->ij", designs, bends, designs)
        gradient = np.einsum("ani,an->i", designs, scores(eta))
        return designs @ np.linalg.lstsq(hessian, gradient, rcond=1e-15)[0]

    start = designs @ np.append(np.linspace(-1, 1, y.max()), np.zeros(basis.shape[1])) + ends
    return descend(lambda eta: -2 * weights @ logs(eta), step_at, start)


@np.errstate(all="ignore")
def maximise(x, y, family, link, weights=None, offset=None, starts=()):
    """The best of the maxima that are reached from the usual starts and from `starts`."""
    if family == "multinomial":
        basis = span(x)
        deviance, eta = multinomial(basis, y, np.ones(len(y)) if weights is None else weights)
        return Maximum(deviance, basis.shape[1], eta)
    if family == "ordinal":
        basis = span(x)
        slopes = np.linalg.svd(basis - basis.mean(axis=0), full_matrices=False)[0][:, :-1]
        deviance, eta = ordinal(slopes, y, link, np.ones(len(y)) if weights is None else weights)
        return Maximum(deviance, basis.shape[1], eta)
    if family == "one-vs-rest":
        each = [maximise(x, 1.0 * (y == k), "binomial", link, weights) for k in np.unique(y)]
        return Maximum(sum(one.misfit for one in each), each[0].rank, each[0].eta)
    if family.startswith("tweedie"):
        model = Likelihood(x, y, "tweedie", link, weights, offset)
        misfit, eta = tweedie(model, family.removeprefix("tweedie").strip("()"))
        return Maximum(misfit, model.basis.shape[1], eta)
    model = Likelihood(x, y, family.removeprefix("quasi-"), link, weights, offset)
    climb = model.profile if family == "negative-binomial" else model.climb
    misfit, *where = min(map(climb, model.starts(starts)), key=lambda found: found[0])
    return Maximum(misfit, model.basis.shape[1], *where)
