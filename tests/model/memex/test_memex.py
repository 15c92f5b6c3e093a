import math

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image, ImageDraw
from scipy.optimize import minimize

from rampgap.errors import InputError
from rampgap.model.memex.baselines import ReducedKde
from rampgap.model.memex.challenge import memex_votes, run_context_challenge
from rampgap.model.memex.distances import Learning, learn_distances, learn_one
from rampgap.model.memex.frames import read_dataset
from rampgap.model.memex.graph import Memex, Relations, luce_vote
from rampgap.model.memex.layout import relations_within, spatial_features
from rampgap.model.memex.regions import Regions, describe, learn_textons
from rampgap.survey.cli._main import main


def small_graph(random, count=15):
    labels = np.arange(count) % 3
    looks = [random.normal(labels[:, None], 0.7, (count, size)) for size in (1, 2, 4)]
    pairs = relations_within(np.arange(count) // 5, shapes(random, count))
    context = Relations(pairs.subject, pairs.support, random.normal(0, 0.25, pairs.features.shape))
    return Memex.build(looks, labels, context, Learning(regularisation=0.5, most_similar=3))


def shapes(random, count):
    corner, size = random.uniform(0, 0.3, (count, 2)), random.uniform(0.3, 0.6, (count, 2))
    return np.column_stack([corner, corner + size, corner + size / 2, size.prod(axis=1) / 2])


def distance(memex, exemplar, looks, row):
    functions = memex.distances
    pairs = zip(functions.exemplars, looks, strict=True)
    elementary = [math.dist(ours[exemplar], theirs[row]) for ours, theirs in pairs]
    return functions.weights[exemplar] @ elementary + functions.bias[exemplar]


@pytest.mark.parametrize("seed", range(4))
def test_inference_equals_equations_2_and_3_written_out(seed):
    random = np.random.default_rng(seed)
    memex = small_graph(random)
    nodes, own = range(len(memex.labels)), memex.distances.exemplars
    supports = [random.normal(1, 1, (3, feature.shape[1])) for feature in own]
    asked = Relations(
        np.array([0, 0, 0, 1]), np.array([0, 1, 2, 1]), random.normal(0, 0.25, (4, 10))
    )
    w = [
        [u == v or max(distance(memex, u, own, v), distance(memex, v, own, u)) < 0 for v in nodes]
        for u in nodes
    ]
    edges = list(zip(*vars(memex.context).values(), strict=True))

    def psi(i, j, f):
        above = sum(w[i][u] * w[j][v] * math.exp(-(math.dist(f, g) ** 2)) for u, v, g in edges)
        below = sum(w[i][u] * w[j][v] for u, v, _ in edges)
        return math.exp(above / below if below else 0)

    expected = np.ones((2, len(nodes)))
    for hidden, j, f in zip(*vars(asked).values(), strict=True):
        for i in nodes:
            terms = (math.exp(-distance(memex, a, supports, j)) * psi(i, a, f) for a in nodes)
            expected[hidden, i] *= sum(terms)

    inferred = np.exp(memex.infer(memex.associate(supports, most=len(nodes)), asked, 2))
    assert len(nodes) < np.sum(w) < len(nodes) ** 2 / 2
    assert expected[0].max() > 1.2 * expected[0].min()
    shares = [p / p.sum(axis=1, keepdims=True) for p in (inferred, expected)]
    np.testing.assert_allclose(*shares, rtol=1e-5)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("learning", [Learning(), Learning(1.0, 1.5, 60)])
def test_neither_step_can_lower_equation_1_further(seed, learning):
    random = np.random.default_rng(seed)
    same = np.arange(120) < 60
    distances = abs(random.normal(np.where(same, 1, 1.6)[:, None], 0.6, (120, 14)))
    distances[0] = 0

    def objective(solution, alpha):
        measured = distances @ solution[:-1] - solution[-1]
        losses = np.maximum([*(1 + measured[alpha]), *(1 - measured[~same])], 0) ** 2
        size = learning.regularisation / 2 * solution[:-1] @ solution[:-1]
        return size + losses.sum() - learning.reward * len(alpha)

    solution, alpha = learn_one(distances, same, learning)
    reached = objective(solution, alpha)
    assert 0 in alpha
    assert solution.min() >= 0
    assert minimize(objective, solution, (alpha,), bounds=[(0, None)] * 15).fun > reached - 1e-4
    nearest = np.argsort(distances[same] @ solution[:-1])
    for size in range(learning.most_similar + 1):
        assert objective(solution, nearest[:size]) >= reached - 1e-9


def test_a_distance_function_weighs_what_tells_the_labels_apart():
    random = np.random.default_rng(0)
    labels = np.arange(200) % 2
    looks = [random.normal(0, 1, (200, 3)), random.normal(labels[:, None], 0.1, (200, 1))]
    noise, signal = learn_distances(looks, labels, Learning()).weights.mean(axis=0)
    assert signal > 10 * noise


def test_luces_vote_favours_no_class_for_its_size():
    votes = luce_vote(np.log([[1.0, 1.0, 1.0, 3.0]]), np.array([0, 0, 0, 2]), 3)
    np.testing.assert_allclose(votes, [[0.25, 0, 0.75]])


def test_the_kde_is_the_mean_kernel_of_each_pair_of_categories():
    stored = Relations(np.array([0, 0, 1]), np.array([2, 2, 2]), np.array([[0.0], [1.0], [2.0]]))
    asked = Relations(np.array([0]), np.array([1]), np.array([[0.0]]))
    scores = ReducedKde(np.arange(3), stored, 3).scores(np.array([1, 2]), asked)
    np.testing.assert_allclose(scores[0], [(1 + math.exp(-1)) / 2, math.exp(-4), 0])


def test_a_relation_is_ten_numbers_that_ignore_where_the_pair_lies():
    pair = shapes(np.random.default_rng(0), 2)
    moved = pair + np.array([0.2, 0.1] * 3 + [0])
    features = spatial_features(pair, pair[::-1])
    assert features.shape == (2, 10)
    np.testing.assert_allclose(features, spatial_features(moved, moved[::-1]), atol=1e-4)
    np.testing.assert_allclose(features[0, 3:], -features[1, 3:], atol=1e-4)


def test_a_hidden_regions_own_looks_and_label_play_no_part():
    random = np.random.default_rng(0)
    memex = small_graph(random)
    own, places = memex.distances.exemplars, shapes(random, 4)

    def votes(rows):
        regions = Regions(np.zeros(4, int), memex.labels[rows], places, [f[rows] for f in own])
        return np.concatenate(list(memex_votes(memex, regions, 3)))

    before, after = votes([0, 1, 2, 3]), votes([7, 1, 2, 3])
    assert np.array_equal(before[0], after[0])
    assert not np.array_equal(before[1:], after[1:])


def write_streets(folder, numbers=(0, 3, 8, 11), counts=(6, 2)):
    """Sky above a road, two cars on the road, and an unlabelled patch."""
    random = np.random.default_rng(0)
    sky, road, car, patch = numbers
    for part, count in zip(("train", "test"), counts, strict=True):
        (folder / part).mkdir(parents=True)
        for name in range(count):
            mask = Image.new("L", (96, 24), sky)
            draw = ImageDraw.Draw(mask)
            draw.rectangle((0, int(random.integers(9, 12)), 96, 24), road)
            for left in random.integers((5, 50), (30, 80)).tolist():
                draw.rectangle((left, 14, left + 9, 19), car)
            draw.rectangle((2, 2, 8, 5), patch)
            mask.save(folder / part / f"{name}.png")
            pixels = np.array(mask)[..., None] * [17, 9, 3] + random.integers(0, 30, (24, 96, 3))
            Image.fromarray(np.uint8(pixels % 256)).save(folder / part / f"{name}.jpg")
    return folder


def test_the_challenge_refuses_too_many_regions(tmp_path, monkeypatch):
    monkeypatch.setattr("rampgap.model.memex.challenge.MAX_EXEMPLARS", 5)
    streets, out = str(write_streets(tmp_path / "streets")), str(tmp_path / "out")
    result = CliRunner().invoke(main, ["evaluate", "--context-challenge", streets, "--out", out])
    assert "has over 5 regions" in result.stderr


def test_the_challenge_writes_its_tables_and_plot(tmp_path):
    out = tmp_path / "out"
    streets = write_streets(tmp_path / "streets")
    CliRunner().invoke(main, ["evaluate", "--context-challenge", str(streets), "--out", str(out)])
    accuracy = pd.read_csv(out / "accuracy.csv", index_col="model")
    assert list(accuracy.columns) == ["overall", "per_class"]
    assert accuracy.loc["frequency"].tolist() == [0.5, 0.3333]
    assert (accuracy.loc[["memex", "kde", "cola"]] > 0.85).all(axis=None)
    assert pd.read_csv(out / "classes.csv")["class"].tolist() == ["sky", "road", "car"]
    assert Image.open(out / "confusion.png").width > 1000


@pytest.mark.parametrize(
    ("numbers", "names", "kept"),
    [
        ((0, 11, 20, 255), None, {0, 11, 20}),
        ((1, 2, 3, 0), "Void\nair\n\nstreet\nvan\n", {1, 2, 3}),
    ],
)
def test_other_numberings_of_the_classes(tmp_path, numbers, names, kept):
    write_streets(tmp_path, numbers, (1, 1))
    if names:
        (tmp_path / "classes.txt").write_text(names)
    frames = read_dataset(tmp_path).train
    regions = describe(frames, learn_textons(frames))
    assert set(regions.labels) == kept
    assert len(regions.looks) == 14


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda part: (part / "0.jpg").unlink(), "holds no JPEG"),
        (lambda part: (part / "0.png").unlink(), "has no class mask"),
        (lambda part: (part / "0.png").write_text("?"), "damaged"),
        (lambda part: (part / "0.jpg").write_text("?"), r"0\.jpg.*damaged"),
        (lambda part: Image.new("RGB", (96, 24)).save(part / "0.png"), "one channel"),
        (lambda part: Image.new("L", (24, 24)).save(part / "0.png"), "another shape"),
        (lambda part: Image.new("L", (96, 24), 11).save(part / "0.png"), "two labelled regions"),
        (lambda part: (part.parent / "classes.txt").write_text("sky"), "names 1 classes"),
    ],
)
def test_a_bad_folder_is_refused(tmp_path, spoil, message):
    spoil(write_streets(tmp_path, counts=(1, 1)) / "train")
    with pytest.raises(InputError, match=message):
        run_context_challenge(tmp_path, tmp_path / "out")
