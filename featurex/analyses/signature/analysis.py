"""The association of shape with scores: cross-validated PLS, and a cross-check on principal components."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from featurex.analyses.circumstances import Check, check_trait, with_checks
from featurex.analyses.settings import PERMUTATIONS
from featurex.analyses.signature.settings import COMPONENTS
from featurex.analyses.targets import Trait
from featurex.analyses.weights import is_dominated
from featurex.parallel import Workers
from featurex.shape.space import ShapeSpace
from featurex.stats.confounding import Adjustment
from featurex.stats.correlation import partial_correlation, permutation_fdr
from featurex.stats.families import independent_units
from featurex.stats.fdr import LEVEL, benjamini_hochberg
from featurex.stats.folds import FOLDS, assign_folds
from featurex.stats.large import MOST_ROWS
from featurex.stats.pls import KFold, LeaveOneOut, pls
from featurex.stats.pls_permutations import count_reaching, pls_statistics
from featurex.stats.scores import Design, angle, permutation_p, row_weights, shuffles

COVARIATE_COLUMNS = ["group", "trait", "covariate", "r", "p", "unadjusted_r", "unadjusted_p"]
_BATCH, _LEAST_FREEDOM = 50, 5
# Below this many multiplications, starting processes takes longer than the work.
_WORTH_PROCESSES = 2e10
# Beside so many bytes of shapes, and the study's own copy of them, a laptop has no room for more processes.
_FILLS_MEMORY = 10**9


@dataclass(frozen=True)
class Signature:
    """The result for one trait in one group. Curves have a value for each number of components."""

    trait: Trait
    r2_curve: np.ndarray
    r_curve: np.ndarray
    p: float
    observed: np.ndarray  # of the subjects with a value, less what covariates predict
    predicted: np.ndarray
    # (points, dims) moves of one standard deviation of the faces along each direction, rising with the trait
    cplsc: np.ndarray
    regression: np.ndarray
    dominated: bool  # whether either is in effect the face of one or two subjects
    pca_r: float
    pca_p: float
    # For "" and, with covariates, "partial_": each component's r, and its (orders, components) p values
    correlations: dict[str, tuple[np.ndarray, np.ndarray]]
    k_fold: bool  # in place of leaving one out
    # (subjects with a value, 2): each face's place along CPLSC, and along the one that ignores the covariates
    positions: np.ndarray
    check: Check = field(default_factory=Check)
    pc_p_checked: np.ndarray | None = None  # each component's p without the circumstances of that check

    @property
    def best(self) -> int:
        return int(self.r2_curve.argmax())

    @property
    def components(self) -> int:
        """Return the best number of components, or 0 if no model predicts better than the mean."""
        return self.best + 1 if self.r2_curve[self.best] > 0 else 0


@dataclass(frozen=True)
class GroupSignatures:
    mean: np.ndarray  # (points, dims)
    component_changes: np.ndarray  # (components, points, dims), of one standard deviation
    shares: np.ndarray  # of the variance, for those components
    signatures: list[Signature]
    untested: list[tuple[Trait, str]]  # with the reason
    reduced: bool = False  # as a `ShapeSpace` is
    dominated: frozenset[int] = frozenset()  # the components, from 1, that are one or two subjects' faces

    @classmethod
    def without_tests(cls, traits: Sequence[Trait]) -> "GroupSignatures":
        """Make the result of a group in which no trait can be tested."""
        return cls(np.empty(0), np.empty(0), np.empty(0), [], [(trait, trait.problem()) for trait in traits])


def find_signatures(
    landmarks: np.ndarray,
    traits: Sequence[Trait],
    covariates: np.ndarray | None = None,
    components: int = COMPONENTS,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
    workers: Workers | None = None,
) -> GroupSignatures:
    """Test whether shape predicts each trait, and find the change of shape that goes with it.

    Parameters
    ----------
    landmarks : ndarray of shape (subjects, points, dims)
        One shape for each subject, in any pose and size.
    traits : sequence of featurex.analyses.targets.Trait
        Each has a name and (subjects,) values, with NaN where one is missing. Give relatives equal numbers in
        its `families`, to keep them together.
    covariates : ndarray of shape (subjects, columns), optional
        Removed from shapes and traits inside each fold.
    components : int
        The most PLS components to try.
    permutations : int
    seed : int
    workers : featurex.parallel.Workers, optional
        To permute in other processes.

    Returns
    -------
    GroupSignatures
        The (points, dims) `mean` shape, the `untested` traits with their reasons, and the `signatures` of the
        others. Each of those has `p`, the best number of `components`, an `r2_curve` over the numbers tried,
        and two (points, dims) changes of shape, `cplsc` and `regression`.

    References
    ----------
    Hu and others (2017). Signatures of personality on dense 3D facial images. Scientific Reports 7, 73.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> landmarks = rng.normal(size=(8, 2)) + rng.normal(0, 0.05, (40, 8, 2))
    >>> width = Trait("width", landmarks[:, 0, 0] - landmarks[:, 1, 0])
    >>> (found,) = find_signatures(landmarks, [width], permutations=99).signatures
    >>> found.p, found.cplsc.shape
    (0.01, (8, 2))
    """
    space = ShapeSpace.of(landmarks)
    if covariates is None:
        covariates = np.empty((len(landmarks), 0))
    # Regression on nearly as many components as subjects would predict nothing.
    leading = min(COMPONENTS, space.scores.shape[1], len(landmarks) // 2)
    folds: dict[tuple[bytes, bytes], LeaveOneOut] = {}
    tests, untested = [], []
    for trait in traits:
        if problem := trait.problem() or _problem(space.scores[trait.known], trait, covariates[trait.known]):
            untested.append((trait, problem))
            continue
        count, families = int(trait.known.sum()), trait.known_families
        key = trait.known.tobytes(), independent_units(count, families).tobytes()
        if key not in folds:
            folds[key] = _folds(space.scores[trait.known], covariates[trait.known], families, seed)
        orders = shuffles(count, permutations, trait.rng(seed), families)
        tests.append(_Test(trait, folds[key], orders, components))

    workers = (
        workers
        if workers and landmarks.nbytes < _FILLS_MEMORY
        else Workers(progress=bool(workers and workers.progress))
    )
    signatures = [
        _checked(_signature(space, test, p, leading, covariates), space, test, covariates, seed, workers)
        for test, p in zip(tests, _p_values(tests, workers), strict=True)
    ]
    families = traits[0].families if traits else None
    return GroupSignatures(
        space.mean,
        space.component_changes(leading),
        space.shares[:leading],
        signatures,
        untested,
        space.reduced,
        frozenset(pc + 1 for pc in range(leading) if is_dominated(space.scores[:, pc], families)),
    )


def _folds(scores: np.ndarray, covariates: np.ndarray, families: np.ndarray | None, seed: int) -> LeaveOneOut:
    each = LeaveOneOut.of(scores, covariates)
    if len(scores) <= MOST_ROWS and families is None:
        return each
    return KFold(each.scores, each.design, assign_folds(len(scores), np.random.default_rng(seed), families))


def _problem(scores: np.ndarray, trait: Trait, covariates: np.ndarray) -> str:
    design, values = Design.of(len(scores), covariates), trait.values[trait.known]
    if design.freedom < _LEAST_FREEDOM:
        return "There are too few subjects for so many covariates."
    if design.residuals(values).std() < 1e-8 * values.std():
        return "The covariates determine it."
    return "" if np.linalg.norm(design.residuals(scores)) > 1e-9 else "The subjects all have one shape."


@dataclass(frozen=True)
class _Test:
    trait: Trait
    folds: LeaveOneOut
    orders: np.ndarray
    most: int

    @property
    def components(self) -> int:
        return min(self.most, self.folds.scores.shape[1], self.folds.design.freedom - 1)

    @property
    def values(self) -> np.ndarray:
        """Return the (orders, n) permuted residuals of the covariates (Freedman and Lane)."""
        return self.folds.design.residuals(self.trait.values[self.trait.known])[self.orders]

    def batches(self) -> list[partial[int]]:
        """Split the test into calls that each count the orders of one batch that reach the observed statistic."""
        values = self.values
        (observed,) = pls_statistics(
            self.folds, values[:1], self.folds.pls_errors(values[:1], self.components)
        )
        return [
            partial(count_reaching, self.folds, values[at : at + _BATCH], self.components, observed)
            for at in range(1, len(values), _BATCH)
        ]


def _p_values(tests: Sequence[_Test], workers: Workers) -> list[float]:
    """Return each test's p value. The observed order counts as one of the permutations."""
    batches = [test.batches() for test in tests]
    work = sum(len(test.orders) * test.folds.scores.size * test.components**2 for test in tests)
    calls = [batch for each in batches for batch in each]
    counts = iter(workers.call_each(calls, "Permuting", worth_it=work > _WORTH_PROCESSES))
    return [
        (1 + sum(islice(counts, len(each)))) / len(test.orders)
        for test, each in zip(tests, batches, strict=True)
    ]


def _checked(
    found: Signature, space: ShapeSpace, test: _Test, covariates: np.ndarray, seed: int, workers: Workers
) -> Signature:
    """Return a signature with its check against the circumstances."""
    trait, known, leading = test.trait, test.trait.known, len(found.correlations[""][0])
    scores, of_components = space.scores[known], []

    def retest(adjustment: Adjustment) -> float:
        given, values = np.hstack([covariates[known], adjustment.columns]), trait.values.copy()
        values[known] = adjustment.values
        if _problem(scores, evened := replace(trait, values=values), given):
            return np.nan
        related = trait.known_families
        of_components.append(
            partial_correlation(values[known], scores[:, :leading], given, families=related)[1]
        )
        again = replace(test, trait=evened, folds=_folds(scores, given, related, seed))
        return _p_values([again], workers)[0]

    check = check_trait(trait, np.nan if trait.from_shape else found.p, covariates[known], retest)
    return replace(found, check=check, pc_p_checked=of_components[0] if of_components else None)


def _signature(space: ShapeSpace, test: _Test, p: float, leading: int, covariates: np.ndarray) -> Signature:
    folds, values, known = test.folds, test.values, test.trait.known
    errors = folds.pls_errors(values[:1], test.components)
    (r2,), (r,) = folds.accuracy(values[:1], errors)

    def change(direction: np.ndarray) -> np.ndarray:
        unit = direction / np.linalg.norm(direction)
        step = unit * (folds.scores @ unit).std(ddof=1)
        return space.change(row_weights(folds.scores, step) @ space.scores[known])

    raw, scores = test.trait.values[known], space.scores[known, :leading]
    tested = {"": partial_correlation(raw[test.orders].T, scores)}
    if covariates.shape[1]:
        tested["partial_"] = partial_correlation(values.T, scores, covariates[known])
    pca_errors = folds.pcr_errors(values, min(leading, folds.design.freedom // 2))
    pca_r = folds.accuracy(values, pca_errors[..., None])[1][:, 0]
    observed = folds.targets(values[:1])[0] + raw.mean()
    cplsc = pls(folds.scores, values[0], int(r2.argmax()) + 1).cplsc
    weights = values[0], row_weights(folds.scores, cplsc)
    faces = space.scores[known]
    drawn = weights[1] @ faces
    unadjusted = pls(faces, raw, int(r2.argmax()) + 1).cplsc if covariates.shape[1] else drawn
    return Signature(
        trait=test.trait,
        r2_curve=r2,
        r_curve=r,
        p=p,
        observed=observed,
        predicted=observed - errors[0, :, r2.argmax()],
        cplsc=change(cplsc),
        regression=change(values[0] @ folds.scores),
        dominated=any(is_dominated(each, test.trait.known_families) for each in weights),
        pca_r=float(pca_r[0]),
        pca_p=float(permutation_p(pca_r)),
        correlations={prefix: (each[0].copy(), p) for prefix, (each, p) in tested.items()},
        k_fold=isinstance(folds, KFold),
        positions=faces @ np.column_stack([drawn, unadjusted]),
    )


def covariate_rows(label: str, found: GroupSignatures, covariates: Mapping[str, np.ndarray]) -> list[tuple]:
    """Correlate each CPLSC with each of the group's (subjects,) covariates."""
    rows = []
    for each in (each for each in found.signatures if each.components):
        for name, values in covariates.items():
            r, p = partial_correlation(
                values[each.trait.known], each.positions, families=each.trait.known_families
            )
            rows.append((label, each.trait.name, name, r[0], p[0], r[1], p[1]))
    return rows


def signature_tables(groups: Mapping[str, GroupSignatures]) -> dict[str, pd.DataFrame]:
    """Make the tables `summary`, `curves` and `pcs`, with q values across all groups and traits."""
    found = [(label, each) for label, group in groups.items() for each in group.signatures]
    summary = pd.DataFrame(
        [
            {
                "group": label,
                "trait": each.trait.name,
                "n": len(each.observed),
                "components": each.components,
                "r2": each.r2_curve[each.best],
                "r": each.r_curve[each.best] if each.components else np.nan,
                "p": np.nan if each.trait.from_shape else each.p,
                "angle": angle(each.cplsc, each.regression),
                "pca_r": each.pca_r,
                "pca_p": np.nan if each.trait.from_shape else each.pca_p,
                "validation": f"{FOLDS}-fold" if each.k_fold else "leave-one-out",
                "reason": "",
            }
            for label, each in found
        ]
        + [
            {"group": label, "trait": trait.name, "n": int(trait.known.sum()), "reason": reason}
            for label, group in groups.items()
            for trait, reason in group.untested
        ]
    ).astype({"group": object, "trait": object, "reason": object})
    for name in ("p", "pca_p"):
        summary.insert(list(summary).index(name) + 1, name[:-1] + "q", benjamini_hochberg(summary[name]))
    summary.insert(list(summary).index("q") + 1, "evidence", False)
    checks = [each.check for _, each in found]
    summary = with_checks(summary, checks + [Check()] * (len(summary) - len(found)))
    summary["evidence"] &= summary.components > 0

    def stacked(counter: str, columns: Sequence[dict[str, np.ndarray]]) -> pd.DataFrame:
        frames = [
            pd.DataFrame({"group": label, "trait": each.trait.name, counter: 0, **own})
            for (label, each), own in zip(found, columns, strict=True)
        ]
        return pd.concat([frame.assign(**{counter: frame.index + 1}) for frame in frames], ignore_index=True)

    pcs = [{"variance": groups[label].shares} for label, _ in found]
    for prefix in found[0][1].correlations:
        tests = [each.correlations[prefix] for _, each in found]
        # A trait that was made from the shape is described, and enters no test.
        tests = [
            (r, p * np.nan if each.trait.from_shape else p)
            for (r, p), (_, each) in zip(tests, found, strict=True)
        ]
        rates = permutation_fdr([p for _, p in tests])
        for columns, (_, each), (r, p), q in zip(pcs, found, tests, rates, strict=True):
            # Pearson's p holds only for independent subjects.
            own = (
                p[0]
                if each.trait.known_families is None
                else np.where(np.isnan(p[0]), np.nan, permutation_p(-p.T))
            )
            columns |= {f"{prefix}r": r, f"{prefix}p": own, f"{prefix}q": q}
    # A single component says where a finding lies, and is no second chance of one.
    for columns, (_, each), is_found in zip(pcs, found, summary.evidence, strict=False):
        survives = True if each.pc_p_checked is None else each.pc_p_checked < LEVEL
        columns["evidence"] = (columns.get("partial_q", columns["q"]) < LEVEL) & is_found & survives
    curves = [{"r2": each.r2_curve, "r": each.r_curve} for _, each in found]
    return {"summary": summary, "curves": stacked("components", curves), "pcs": stacked("pc", pcs)}
