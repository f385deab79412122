# Every pairing with a published figure, each task's aligned architecture, and its nearest rivals.
# Each task's reference, mlp, is added by itself.
preset: full
seeds: 3
pairings:
  maxdiff:
    - gnn-max
    - gnn-sum:layers=3,readout=sum,norm=true
    - deepsets
  furthest-pair:
    - gnn-max:layers=1
    - gnn-sum:layers=1
    - gnn-sum:layers=3
    - deepsets
  monster-trainer:
    - bellman-ford
    - gnn-sum:layers=1
    - gnn-sum:layers=2
    - gnn-sum:layers=3
    - gnn-sum:layers=4
    - gnn-sum:layers=7
    - deepsets
  subset-sum:
    - nes
    - gnn-max
    - deepsets
  count:
    - deepsets:pooling=sum
    - deepsets:pooling=max
  shortest-path:
    - bellman-ford
    - bellman-ford:aggregation=sum
  max-degree:
    - gnn-sum:readout=max
    - gnn-sum:readout=sum
