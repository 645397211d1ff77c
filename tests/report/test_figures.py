from matplotlib.figure import Figure

from cotbench.core.chart import Chart, Series, Spot
from cotbench.report.drawing import Output


def test_a_legend_of_many_arms_is_whole_and_tells_them_apart(tmp_path, monkeypatch):
    saved, really_save = [], Figure.savefig
    monkeypatch.setattr(
        Figure, "savefig", lambda f, *a, **k: (really_save(f, *a, **k), saved.append(f))
    )
    names = (f"arithmetic_open_generated_irrelevant_{i}" for i in range(24))
    series = [Series(name, [Spot(i, i)], "dots") for i, name in enumerate(names)]
    assert "figures/a.png" in Output(tmp_path).figure("a", "model", [Chart("x", "y", series)])
    (figure,) = saved
    (axes,), legend = figure.axes, figure.legends[0].get_window_extent()
    assert len({(line.get_marker(), line.get_color()) for line in axes.lines}) == 24
    assert all(figure.bbox.contains(*corner) for corner in legend.corners())
    assert axes.get_window_extent().width > legend.width
