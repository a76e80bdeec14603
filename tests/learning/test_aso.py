import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from spacy_implicit import ASOClassifier

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
seeds, losses = st.integers(0, 10_000), st.sampled_from(["modified_huber", "log_loss"])


def planted(seed, features=12, rank=2, tasks=6, rows=40):
    """Noisy binary problems whose true weights all lie in one subspace."""
    rng = np.random.default_rng(seed)
    basis = np.linalg.qr(rng.normal(size=(features, rank)))[0].T
    problems = []
    for _ in range(tasks):
        X, direction = rng.normal(size=(rows, features)), rng.normal(size=rank)
        y = X @ basis.T @ direction / np.linalg.norm(direction) + 0.3 * rng.normal(size=rows) > 0
        y[:2] = True, False
        problems.append((X, y))
    return basis, problems


@parametrize_with_checks([ASOClassifier(), ASOClassifier(2, loss="log_loss", sharing=0.5)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@given(seeds, st.integers(1, 5), losses)
def test_theta_has_orthonormal_rows(seed, h, loss):
    _, (main, *others) = planted(seed)
    theta = ASOClassifier(h, alpha=0.1, loss=loss, max_iter=3).fit(*main, auxiliary=others).theta_
    assert theta.shape == (h, 12)
    np.testing.assert_allclose(theta @ theta.T, np.eye(h), atol=1e-10)


@given(seeds, losses, st.floats(0.1, 1), st.sampled_from([1e-4, 1e-2, 1.0]), st.booleans())
def test_objective_never_rises(seed, loss, sharing, alpha, grouped):
    _, (main, *others) = planted(seed, tasks=4)
    groups = [0, 1] * 6 if grouped else None
    model = ASOClassifier(
        2,
        alpha=alpha,
        sharing=sharing,
        loss=loss,
        feature_groups=groups,
        auxiliary_weight=0.5,
        tol=0,
        max_iter=4,
    )
    assert np.all(np.diff(model.fit(*main, auxiliary=others).objective_) <= 1e-10)


@pytest.mark.parametrize("seed", range(3))
def test_planted_subspace_is_recovered(seed):
    basis, (main, *others) = planted(seed, features=20, rank=3, tasks=20, rows=300)
    theta = ASOClassifier(3, alpha=0.05).fit(*main, auxiliary=others).theta_
    assert np.linalg.norm(theta.T @ theta - basis.T @ basis, 2) < 0.15


def test_auxiliary_tasks_help_a_small_problem():
    _, ((X, y), *others) = planted(0, features=60, tasks=15, rows=600)
    alone = ASOClassifier(alpha=0.3, sharing=0).fit(X[:25], y[:25])
    helped = ASOClassifier(2, alpha=0.3).fit(X[:25], y[:25], auxiliary=others)
    assert helped.score(X[25:], y[25:]) > alone.score(X[25:], y[25:]) + 0.1


def test_minimises_the_papers_objective():
    _, ((X, y), *others) = planted(1, rows=200)
    model = ASOClassifier(2, alpha=0.1, tol=1e-9).fit(X, y, auxiliary=others)

    def objective(values):
        w, v, bias = values[:12], values[12:14], values[14]
        margin = np.where(y, 1, -1) * (X @ w + X @ model.theta_.T @ v + bias)
        return (
            np.where(margin < -1, -4 * margin, np.maximum(0, 1 - margin) ** 2).mean() + 0.1 * w @ w
        )

    ours = np.concatenate([model.own_coef_[0], model.shared_coef_[0], model.intercept_])
    assert objective(ours) == pytest.approx(minimize(objective, np.zeros(15)).fun, abs=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
def test_without_sharing_it_is_logistic_regression(classes):
    rng = np.random.default_rng(0)
    X = rng.normal(1, size=(200, 5))
    y = (X[:, :classes] + rng.normal(size=(200, classes))).argmax(1)
    ours = ASOClassifier(alpha=0.01, sharing=0, loss="log_loss", tol=1e-8).fit(X, y)
    theirs = LogisticRegression(C=1 / (200 * 0.01 * (2 if classes > 2 else 1)), tol=1e-9).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-4)


def test_sparse_equals_dense():
    problems = [(np.where(X > 0.8, X, 0), y) for X, y in planted(2)[1]]
    fits = [
        ASOClassifier(2, alpha=0.1).fit(
            form(problems[0][0]), problems[0][1], [(form(X), y) for X, y in problems[1:]]
        )
        for form in (np.asarray, sparse.csr_matrix)
    ]
    np.testing.assert_allclose(fits[0].coef_, fits[1].coef_, atol=1e-9)


def test_each_group_has_its_own_subspace():
    _, (main, *others) = planted(3)
    theta = (
        ASOClassifier(2, feature_groups=list("a" * 5 + "b" * 7)).fit(*main, auxiliary=others).theta_
    )
    assert theta.shape == (4, 12)
    assert not theta[:2, 5:].any()
    assert not theta[2:, :5].any()


def test_a_given_structure_is_kept_and_a_prior_is_the_centre():
    basis, ((X, y), *_) = planted(4)
    np.testing.assert_array_equal(ASOClassifier().fit(X, y, theta=basis).theta_, basis)
    model = ASOClassifier(alpha=1e6, sharing=0, loss="log_loss").fit(X, y, prior=basis)
    np.testing.assert_allclose(model.coef_[0], basis[1] - basis[0], atol=1e-5)


def test_a_mismatched_auxiliary_problem_is_named():
    _, (main, other, *_) = planted(5)
    with pytest.raises(ValueError, match=r"auxiliary\[0\] has 3 features"):
        ASOClassifier().fit(*main, auxiliary=[(other[0][:, :3], other[1])])
