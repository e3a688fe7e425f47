"""Derived types as classes: components, methods, arguments and lifetimes."""

import copy
import gc

import numpy as np
import pytest

import cufc


def values_of(array):
    return cufc.asarray(array).to_host().tolist()


def test_defaults_keywords_and_hidden_names(models, shapes):
    m = models.model(N=5, cfg=models.settings(dt=0.5))
    assert (m.tag, m.n, m.cfg.dt, m.cfg.is_quiet, m.cfg.unit) == (7, 5, 0.5, True, "m")
    assert m.cfg.table[1, 2] == 6 and m.u is m.title is m.p is m.outline is m.law is None
    assert repr(shapes.square("a", 2)) == "square(name='a', side=2.0)"
    assert "cfg=settings(dt=0.5" in repr(m) and "wide" in dir(m)
    for name in ("uses", "grow_by", "typo"):
        assert not hasattr(shapes.square(), name)
        with pytest.raises(AttributeError, match=name):
            setattr(shapes.square(), name, 1)
    with pytest.raises(TypeError, match="no public component 'uses'"):
        shapes.square(uses=1)
    with pytest.raises(TypeError, match="abstract"):
        shapes.shape()


def test_python_reads_what_fortran_has_set(models, shapes):
    m = models.filled()
    assert (m.title, m.labels.tolist(), m.scale) == ("full ", [b"a ", b"bc"], 5)
    assert isinstance(m.host, np.ndarray) and m.host.tolist() == [[1, 3], [2, 4]]
    assert [each.memory for each in (m.u, m.shared)] == ["device", "managed"]
    assert [*map(values_of, (m.u, m.shared, m.staged))] == [[6, 6], [7], [8]]
    assert (m.points[1].x, m.points["y"].tolist(), m.cells[1].values[0]) == (3, [2, 4], 9)
    assert type(m.outline) is type(m.parts[1]) is shapes.cube and m.law(2) == 6


def test_fortran_reads_what_python_has_set(models, shapes):
    m = models.model(title="abc", host=[[1, 2], [3, 4]], u=[10, 20], law=models.rate)
    m.outline, m.parts = shapes.cube(), [shapes.square(), shapes.square(side=10)]
    m.cells = [models.tracked(), models.tracked(values=[1000])]
    assert models.checksum(m) == 3 + 1 + 2 + 30 + 6 + 100 + 1000 + 6 + 2
    m.outline, m.title, m.anything = shapes.square(side=2), "", shapes.vector(1, 2)
    m.double()
    m.cells[1].values[0] = 0
    assert models.checksum(m) == 1 + 2 + 60 + 4 + 100 + 6 + 2 and m.anything.y == 2
    models.fill[1, 2](m.u, shapes.vector(y=3))
    assert values_of(m.u) == [3, 3]
    m.u = m.outline = m.title = None
    assert m.u is m.outline is m.title is None


@pytest.mark.parametrize(
    ("name", "value", "problem"),
    [
        ("n", 1.5, "'n' of model must be a scalar of integer"),
        ("first", 3, "must be a tracked"),
        ("title", 3, "takes strings"),
        ("p", np.zeros(2), "needs dtype float32"),
        ("law", 3, "must be a function"),
    ],
)
def test_wrong_values_are_refused(models, name, value, problem):
    with pytest.raises(TypeError, match=problem):
        setattr(models.model(), name, value)


def test_module_variables(models, shapes):
    models.cfg.dt = 0.2
    models.corners[3].x = models.on_device[1].y = models.main.cfg.table[0, 1] = 8
    assert models.cfg["dt"] == 0.2 and models.corners["x"][3] == models.corners.x[3] == 8
    assert models.on_device.to_host()["y"][1] == models.the_main().cfg.table[0, 1] == 8
    models.corners[0], models.current = shapes.vector(1, 2), shapes.cube(side=2)
    assert models.corners[0] == (1, 2) and models.current.area() == 24
    with pytest.raises(AttributeError, match="protected"):
        models.fixed.dt = 1


def test_a_record_keeps_the_values_that_were_read(models):
    models.cfg.dt, models.on_device[0] = 4, (1, 2)
    saved, viewed, element = models.cfg, models.cfg, models.on_device[0]
    models.halve(models.cfg)
    models.on_device[0] = (3, 4)
    assert (saved["dt"], viewed.dt, models.cfg["dt"], element) == (4, 2, 2, (1, 2))
    assert models.halve(saved)["dt"] == 2 and models.halve(models.fixed).dt == 0.05
    models.cfg = saved
    assert viewed["dt"] == 4 and models.fixed.dt == 0.1


def test_a_modules_pointer_to_records_assigns_to_its_target(models, shapes):
    models.corner, models.some_corners = models.corners[0], models.corners[1:3]
    models.corner, models.some_corners = shapes.vector(5), np.full(2, 6, shapes.vector)
    assert models.corners.x[:3].tolist() == [5, 6, 6]


def test_component_of_a_built_in_type(models):
    m = models.model()
    m.block.y = 4
    assert tuple(m.block) == (1, 4, 1)


def test_records_stay_dtypes(models, shapes):
    assert np.zeros(2, shapes.vector).dtype == cufc.zeros(2, shapes.vector).dtype
    assert shapes.vector.names == ("x", "y") and tuple(shapes.vector(1, 2)) == (1, 2)
    assert values_of(cufc.to_device([shapes.vector(1, 2)], shapes.vector)) == [(1, 2)]
    assert models.halve((1, 1, "s", 0))["dt"] == 0.5
    own, held = models.settings(), np.ones((), models.settings)
    models.halve(own), models.halve(held)
    assert (own.dt, held["dt"]) == (0.05, 0.5)


def test_methods_and_inheritance(models, shapes):
    square, cube = shapes.make_shape(4), shapes.make_shape(6)
    assert isinstance(cube, shapes.square) and shapes.make_shape(0) is None
    assert (square.area(), cube.AREA(), cube.twice(), shapes.square.area(cube)) == (1, 6, 12, 1)
    assert shapes.shape.dimensions() == cube.dimensions() == 2
    assert cube.is_within(0, 2) and not cube.is_within(most=3, least=2)
    for each in (square, cube):
        assert each.grow(2) is each.grow(1.5) is None
    assert (square.used(), square.side, cube.used(), cube.square.side) == (3, 1, 2, 1.5)
    with pytest.raises(NotImplementedError, match="deferred"):
        shapes.shape.area(cube)
    with pytest.raises(TypeError, match="must be a square, but is a model"):
        shapes.square.area(models.model())
    with pytest.raises(ValueError, match="needs at least 3 elements"):
        models.model().weigh(np.ones(2, "f4"))


def test_operators_and_constructor(shapes):
    a, b = shapes.vector("1 2"), shapes.vector(y=1)
    assert -(a + 2 * b) == (-1, -4) and np.float32(2) * b == (0, 2)
    with pytest.raises(TypeError, match="unsupported operand"):
        a * 2


def test_intent_out(models, shapes):
    m, cube = models.filled(), shapes.cube(side=3)
    assert models.reset(9).n == 9 and models.reset(m, 8) is m and (m.n, m.u) == (8, None)
    shapes.describe(cube)
    assert (cube.name, cube.side) == ("reset", 1)


def test_arrays_of_objects(models, shapes):
    m, own = models.filled(), [models.tracked(values=[1]), models.tracked()]
    assert shapes.total_area(m.parts[::-1]) == 12 and shapes.total_area([shapes.square()]) == 1
    models.renumber(own, 2), models.renumber(m.cells[1:], 3)
    assert [each.id for each in (*own, *m.cells)] == [2, 2, 1, 3]
    m.cells[0] = own[0]
    own[0].values[0] = 5
    assert m.cells[0].values[0] == 1
    with pytest.raises(ValueError, match="twice"):
        models.renumber([own[0], own[0]], 2)


def test_size_of_a_result_from_components(models):
    assert models.filled().doubled().shape == (2, 3)
    with pytest.raises(ValueError, match="not allocated"):
        models.model().doubled()


def test_objects_in_python_functions(models):
    seen = []

    def visitor(what):
        what.side, what.name = 2, "abc"
        seen.append(what)

    assert models.visit(visitor, lambda: models.tracked(values=[100])) == 24 + 3 + 100
    assert repr(seen[0]) == "<deallocated cube>"


def test_procedure_pointers(models):
    m = models.filled()
    m.law = lambda self, x: self.n + x
    assert models.checksum(m) == 49 and m.law(1) == 4
    with pytest.raises(TypeError, match="does not have the interface"):
        m.law = models.checksum


def test_other_dummies_and_results(models, shapes):
    assert models.is_square(shapes.cube()) and not models.is_square(models.up)
    assert [each.name for each in models.squares(2)] == [None, "last"]
    assert models.mirrored(models.up).x == 1
    assert models.mirrored(np.array([(1, 2)], shapes.vector)).tolist() == [(2, 1)]


def test_kernel_takes_a_managed_object(models):
    models.mesh.a = [0, 0]
    models.number[1, 2](models.mesh)
    assert values_of(models.mesh.a) == [1, 2]
    models.on_device[0] = (0, 1)
    models.lift[1, 1](models.on_device[0])
    assert models.on_device[0].y == 2
    with pytest.raises(TypeError, match="managed"):
        models.number[1, 2](models.grid(a=[0, 0]))


def test_each_value_is_finalized_once(models, ended):
    t = models.tracked(id=2)
    m = models.model(first=t)
    view = m.first
    del t, m
    assert ended(2) == 1
    del view
    assert ended(2) == 2
    m = models.model(cells=[models.tracked(id=3)] * 2)
    m.cells = None
    count = len(models.several(4))
    assert (ended(3), count, ended(5)) == (3, 4, 4)


def test_allocatable_dummies(models, ended):
    t = models.tracked(id=2)
    assert models.renew(t, 0) is t and models.renew(t, 1) is None and ended(4) == 1
    with pytest.raises(ValueError, match="deallocated"):
        t.id = 1
    del t
    assert ended(4) == 1
    id = models.renew(None, 2).id
    assert (id, ended(4)) == (4, 2)


def test_fortran_may_end_what_python_pointed_at(models, ended):
    head = models.node(id=-2, next=models.node(id=3))
    del head
    assert (ended(2), ended(3)) == (1, 1)
    a = models.node(id=4)
    a.next = models.node(id=4, next=a)
    assert a.next.next is a
    del a
    gc.collect()
    assert ended(4) == 2


@pytest.mark.parametrize("how", range(5))
def test_views_outlive_their_owner(models, how):
    m = models.filled()
    host, u, cell = m.host, m.u, m.cells[1]
    models.disturb(m, how)
    del m
    others = [models.model(host=np.zeros((2, 2)), u=[0, 0]) for _ in range(4)]
    assert (host[1, 1], values_of(u), cell.id, others[0].n) == (4, [6, 6], 1, 3)
    assert cell.values is None if how in (1, 4) else cell.values[0] == 9


def test_pointers_keep_their_targets(models, shapes):
    m, other = models.model(), models.model()
    m.p, m.chosen = np.ones(50_000, "f4"), shapes.cube()
    m.on_device = cufc.full(2, 3, "f4")
    m.p += 1
    models.watch(other, np.full(50_000, 3, "f4"))
    twin = copy.copy(m)
    del m
    np.zeros(50_000, "f4").fill(9), cufc.zeros(2, "f4")
    assert (models.sum_of_targets(twin), models.sum_of_targets(other)) == (100_006, 150_000)
    assert values_of(twin.on_device) == [3, 3]


def test_a_pointer_into_its_own_object_is_no_leak(models, ended):
    m = models.filled()
    m.first.id, m.p = 6, m.host[:, 0]
    del m
    assert ended(6) == 1


def test_swaps(models, shapes):
    m = models.model(u=[1], v=[2, 3], outline=shapes.cube(), anything=shapes.square())
    m.first.values, m.second.id = [4], 2
    m.u, m.v = m.v, m.u
    m.first, m.second = m.second, m.first
    m.outline, m.anything = m.anything, m.outline
    assert (values_of(m.u), values_of(m.v), m.first.id, m.second.values[0]) == ([2, 3], [1], 2, 4)
    assert (m.outline.area(), m.anything.area()) == (1, 6)
    m.cells = [models.tracked(id=2), models.tracked(id=3)]
    m.cells[0], m.cells[1] = m.cells[1], m.cells[0]
    assert [each.id for each in m.cells] == [3, 2]
    m.points = [(1, 2), (3, 4)]
    m.points[0], m.points[1] = m.points[1], m.points[0]
    assert m.points.x.tolist() == [3, 1]
