import gmrf
import numpy as np
import pytest
from gmrf import models
from oracles import assert_close, laplacian


def surface(points):
    return np.sin(3 * points[:, 0]) * np.cos(5 * points[:, 1])


def test_a_grid_interpolates_and_has_its_models():
    grid = gmrf.Grid([[0, 1, 3], [10, 20]])
    x, y = np.meshgrid(*grid.axes())
    assert_close(grid.projection([[2, 15], [0.5, 10]]) @ (x + y).ravel(), [17, 10.5])
    assert grid.extended(1).size > grid.size == 6
    line = gmrf.Grid.regular([5])
    assert_close(models.membrane(line).precision({"sd": 1}).toarray(), laplacian(5, 1).toarray())
    precision = models.matern(gmrf.Grid.regular([81, 81])).precision({"sd": 2, "range": 20})
    assert_close(gmrf.Field(precision).variances()[81 * 81 // 2], 4, 0.03)


def test_a_mesh_keeps_its_shape():
    corners = [[0, 0], [2, 0], [0, 1], [2, 1]]
    mesh = gmrf.Mesh(corners, [[0, 1, 2], [1, 3, 2]])
    assert_close(mesh.vertices()[:, :2], corners)
    assert np.sort(mesh.triangles()).tolist() == [[0, 1, 2], [1, 2, 3]]
    assert_close([mesh.mass().sum(), mesh.lumped_mass().sum(), mesh.stiffness().sum()], [2, 2, 0])
    assert gmrf.Mesh.triangulate(corners).triangles().shape == (2, 3)
    wide = gmrf.Mesh.around(corners, nodes=100)
    assert_close(wide.projection(corners) @ wide.vertices()[:, :2], corners)
    with pytest.raises(gmrf.InvalidInput, match="triangles must have 3 columns"):
        gmrf.Mesh(corners, [0, 1, 2])


def test_kriging_takes_the_callers_mesh():
    points = np.random.default_rng(0).uniform(size=(100, 2))
    mesh = gmrf.Mesh.around(points, nodes=300)
    model = gmrf.Kriging(points, surface(points), mesh=mesh)
    assert_close(model.predict(points).mean, surface(points), 0.3)
    with pytest.raises(gmrf.InvalidInput, match="outside"):
        gmrf.Kriging(points + 100, surface(points), mesh=mesh)


def test_kriging_recovers_a_surface_and_a_covariate():
    random = np.random.default_rng(0)
    points, at = random.uniform(size=(300, 2)), random.uniform(size=(200, 2))
    height, at_height = random.normal(size=300), random.normal(size=200)
    values = surface(points) + 2 * height + random.normal(0, 0.1, 300)
    result = gmrf.krige(
        points, values, at, covariates=height, at_covariates=at_height, covariate_names=["height"]
    )
    errors = result.mean - surface(at) - 2 * at_height
    assert np.sqrt(np.mean(errors**2)) < 0.07
    assert np.mean(abs(errors) < 2 * result.sd) > 0.9
    assert_close(result.summary.coefficients["height"].estimate, 2, 0.01)
    assert_close(result.summary.parameters["noise.sd"].estimate, 0.1, 0.02)
    assert (result.predictive_sd > result.sd).all()
    with pytest.raises(gmrf.InvalidInput):
        gmrf.krige(points.T, values)


def test_a_grid_and_its_map_cross_the_date_line():
    assert gmrf.unwrap_longitudes([172, -175]).tolist() == [172, 185]
    points = [[172, 0], [172, 4], [172, 9], [-175, 1], [-175, 5], [-175, 8]]
    result = gmrf.krige(points, [1, 2, 4, 3, 5, 5], sphere=True, grid=10, map=True, nodes=200)
    assert result.points.tolist() == [[x, y] for y in (0, 10) for x in (170, 180, 190)]
    (layer,) = result.map
    assert (layer.cell, layer.time, result.times) == ((10, 10), None, None)
    assert layer.mean.tolist() == result.mean.tolist()


def test_a_given_mesh_bounds_the_grid_and_names_the_row_outside_it():
    steps = np.linspace(0, 1, 9)
    half = gmrf.Mesh.triangulate([[x, y] for x in steps for y in steps if y <= x])
    mesh = gmrf.Mesh(half.vertices(), half.triangles())
    assert mesh.outside([[0.5, 0.1], [0.1, 0.5]]).tolist() == [1]
    points = -np.sort(-np.random.default_rng(0).uniform(size=(60, 2)))
    values, times = surface(points), np.arange(60) % 2
    result = gmrf.krige(points, values, times=times, mesh=mesh, grid=1)
    assert result.points.tolist() == 2 * [[0, 0], [1, 0], [1, 1]]
    assert result.times is not None
    assert result.times.tolist() == [0, 0, 0, 1, 1, 1]
    values[0], points[3] = np.nan, [0.1, 0.9]
    with pytest.raises(gmrf.InvalidInput, match="outside the mesh in row 3"):
        gmrf.krige(points, values, mesh=mesh, grid=1)


def test_dates_and_categories_give_what_their_numbers_give():
    random = np.random.default_rng(1)
    points, days = random.uniform(size=(90, 2)), np.arange(90) % 3
    depth, is_wood = random.normal(size=90), np.arange(90) % 2
    values = surface(points) + 2 * is_wood + depth + random.normal(0, 0.05, 90)
    common = {"at": [[0.5, 0.5]], "nodes": 100}
    plain = gmrf.krige(
        points,
        values,
        covariates=np.c_[is_wood, depth],
        at_covariates=[[1, 0.3]],
        times=days,
        at_times=[1],
        **common,
    )
    typed = {
        "covariates": {"land": np.where(is_wood, "wood", "farm"), "depth": depth},
        "times": np.datetime64("1970-01-01") + days,
        "at_times": ["1970-01-02"],
        **common,
    }
    # The columns of the targets are in another order.
    result = gmrf.krige(points, values, at_covariates={"depth": [0.3], "land": ["wood"]}, **typed)
    assert_close([result.mean, result.sd], [plain.mean, plain.sd])
    with pytest.raises(gmrf.InvalidInput, match="moor"):
        gmrf.krige(points, values, at_covariates={"depth": [0.3], "land": ["moor"]}, **typed)
    with pytest.raises(gmrf.InvalidInput, match='no column "depth"'):
        gmrf.krige(points, values, at_covariates={"land": ["wood"]}, **typed)
