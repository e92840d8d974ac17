"""Write one small file of each kind in the current format. Run it once for each new format version."""

import json
from pathlib import Path

import epicausal as ec
from epicausal.results.storage import FORMAT_VERSION

if __name__ == "__main__":
    folder = Path(__file__).parent / f"v{FORMAT_VERSION}"
    folder.mkdir()
    panel = ec.load_dataset("example").isel(region=slice(8), time=slice(14))
    result = ec.estimate(panel, treatment="policy", outcome="cases")
    forecast = ec.forecast(panel, outcome="cases", state=folder / "state.nc")
    graph = ec.discover(panel, lags=1)
    for name, each in (("result", result), ("forecast", forecast), ("graph", graph)):
        each.save(folder / f"{name}.nc")
    expected = {
        "average": result.summary["average"],
        "forecast": float(forecast.to_frame()["value"].sum()),
        "graph": float(graph.W.sum()),
    }
    (folder / "expected.json").write_text(json.dumps(expected, indent=2) + "\n")
