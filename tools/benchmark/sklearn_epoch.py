"""Times scikit-learn's BernoulliRBM for speed.R.

Arguments: a file of int32 (rows, columns, then the row and column of each one, from zero),
"dense" or "sparse", and a number of extra epochs. Prints the seconds for one more epoch, the
MB that a fit allocates beyond its input, and the GFLOP/s of a large single-precision product.
"""

import sys
import time
import tracemalloc

import numpy as np
from scipy import sparse
from sklearn.neural_network import BernoulliRBM


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def fit(x, epochs):
    BernoulliRBM(n_components=64, batch_size=100, n_iter=epochs, random_state=1).fit(x)


def main(path, storage, extra):
    numbers = np.fromfile(path, dtype=np.int32)
    rows, columns = numbers[2:].reshape(2, -1)
    x = sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), tuple(numbers[:2]))
    if storage == "dense":
        x = x.toarray()

    tracemalloc.start()
    fit(x, 1)
    megabytes = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()

    epoch = (seconds(lambda: fit(x, 1 + extra)) - seconds(lambda: fit(x, 1))) / extra
    square = np.ones((1500, 1500), np.float32)
    product = min(seconds(lambda: square @ square) for _ in range(3))
    print(epoch, megabytes, 2 * len(square) ** 3 / product / 1e9)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
