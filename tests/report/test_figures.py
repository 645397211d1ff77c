from matplotlib.figure import Figure

from cotbench.report.exhibits.figures import _points
from cotbench.report.exhibits.panels import save


def test_a_legend_of_many_arms_is_whole_and_tells_them_apart(tmp_path, monkeypatch):
    saved, really_save = [], Figure.savefig
    monkeypatch.setattr(
        Figure, "savefig", lambda f, *a, **k: (really_save(f, *a, **k), saved.append(f))
    )
    points = {f"arithmetic_open_generated_irrelevant_{i}": (i, i) for i in range(24)}
    assert save([tmp_path / "a.png"], "model", [("task", lambda axes: _points(axes, points))])
    (figure,) = saved
    (axes,), legend = figure.axes, figure.legends[0].get_window_extent()
    assert len({(line.get_marker(), line.get_color()) for line in axes.lines}) == 24
    assert all(figure.bbox.contains(*corner) for corner in legend.corners())
    assert axes.get_window_extent().width > legend.width
