# Sample curves on shortest-path, with and without traces, for two ways to aggregate.
tasks: [shortest-path]
reference: bellman-ford:aggregation=sum
architectures:
  - bellman-ford:aggregation=min
  - bellman-ford:aggregation=min,traces=decoded
  - bellman-ford:aggregation=sum
  - bellman-ford:aggregation=sum,traces=decoded
