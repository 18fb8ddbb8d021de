"""GTSAM's Marginals on the Jacobians that bench_poses saves: gtsam_peer.py JACOBIANS."""

import sys
import time

import gtsam
import numpy as np


def main() -> None:
    count, size = np.loadtxt(sys.argv[1], dtype=int, max_rows=1)
    graph = gtsam.GaussianFactorGraph()
    zero, unit = np.zeros(size), gtsam.noiseModel.Unit.Create(size)
    for row in np.loadtxt(sys.argv[1], skiprows=1):
        blocks = zip(map(int, row[:2]), np.hsplit(row[2:].reshape(size, -1), 2), strict=True)
        free = [item for block in blocks if block[0] != 0 for item in block]
        graph.add(*free, zero, unit)
    solution = gtsam.VectorValues()
    for pose in range(1, count):
        solution.insert(pose, zero)

    start = time.perf_counter()
    marginals = gtsam.Marginals(graph, solution)
    covariances = [marginals.marginalCovariance(pose) for pose in range(1, count)]
    print("covariances", time.perf_counter() - start)
    print("check_sum", np.abs(covariances).sum())


if __name__ == "__main__":
    main()
