# Accuracy against size on the sparse graph families, at the sizes of SALSA-CLRS.
tasks:
  - clrs-bfs:graphs=erdos-renyi
  - clrs-bfs:graphs=watts-strogatz
  - clrs-bfs:graphs=delaunay
  - clrs-bellman-ford:graphs=erdos-renyi
  - clrs-bellman-ford:graphs=watts-strogatz
  - clrs-bellman-ford:graphs=delaunay
architectures:
  - gnn-recurrent
  # The network of shortest-path. It has not been tuned for these tasks.
  - {name: bellman-ford, depth: 2, gated: false, mix: false, lengths: true}
reference: none
test_sizes: [16, 80, 160, 800, 1600]
seeds: 3
