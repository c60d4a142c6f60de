"""Draws whole commands beside their peers."""

from pathlib import Path

from commands import Row

OURS, THEIRS, INK = "#1f77b4", "#b0b7bf", "#24292f"


def draw(rows: list[Row], title: str, path: Path) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gguf64", "font.size": 9, "text.color": INK})
    shown = [row for row in rows if row["Peers, s"] and str(row["Job"]).startswith("8B:")]
    figure, panels = plt.subplots(
        len(shown), squeeze=False, figsize=(7.5, 0.8 * len(shown) + 0.4), layout="constrained"
    )
    for [panel], row in zip(panels, shown, strict=True):
        times = {"gguf64": float(row.get("auto, s", row["cpu, s"]))}
        times |= {name: float(seconds) for name, seconds in map(str.split, str(row["Peers, s"]).split(", "))}
        bars = panel.barh(list(times), list(times.values()), color=[OURS] + [THEIRS] * (len(times) - 1))
        panel.bar_label(bars, fmt="%.3g s", padding=3)
        panel.set_title(str(row["Job"]).split("`")[1], loc="left", family="monospace", fontsize=9)
        panel.set(xticks=[], xlim=(0, 1.12 * max(times.values())), ylim=(2.6, -0.6))
        panel.tick_params(length=0)
        panel.spines[:].set_visible(False)
    figure.suptitle(title, fontweight="bold")
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
