# gnn-recurrent on the built-in CLRS traces: from answers alone, on the same rounds, and fed.
tasks:
  - clrs-bfs
  - clrs-bellman-ford
  - clrs-binary-search
  - clrs-minimum
  - clrs-sorting
  - clrs-dag-paths
  - clrs-prim
  - clrs-floyd-warshall
  - clrs-dfs
architectures:
  - gnn-recurrent
  - gnn-recurrent:traces=decoded,trace_weight=0,lr=0.01
  - gnn-recurrent:traces=fed,lr=0.01
shifts: true
