"""What a `DynamicGraph` implies: effects, trends, counterfactuals and checks."""
