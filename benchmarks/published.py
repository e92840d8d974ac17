"""Our estimates on the data of Chernozhukov et al. and of the basis-VAE paper, for docs/comparison.md."""

import epicausal as ec

POLICIES = ["policy", "masks_employees", "business_closures", "school_closures"]


def line(label, estimate, lower, upper):
    print(f"  {label}: {float(estimate):+.2f} ({float(lower):+.2f} to {float(upper):+.2f})")


def show(title, data, horizon, **options):
    result = ec.estimate(data, outcome="cases", horizon=horizon, **options)
    print(title, "| failed:", [check.name for check in result.checks if check.status == "fail"])
    for part in ("average", "indirect"):
        line(part, *(result.summary[part][end] for end in ("estimate", "lower", "upper")))
    return result


for treatment in POLICIES[:3]:
    others = [name for name in POLICIES if name != treatment]
    for horizon in (2, 4):
        title = f"{treatment}, to 3 June, other policies as covariates, horizon {horizon}"
        show(title, "us-states", horizon, treatment=treatment, covariates=others, end="2020-05-25")
show("policy, defaults", "us-states", 4, treatment="policy")

effect = show("germany", "germany", 4, treatment="policy").effect.dropna("time")
for time in effect["time"].values[::3]:
    line(str(time)[:10], *(effect[f"total{end}"].sel(time=time) for end in ("", "_lower", "_upper")))
