import numpy as np

from coverslip.core.progress import silent
from coverslip.files.parallel import _one_blas_thread, each


def test_blas_has_one_thread_inside_nested_work_and_its_own_number_afterwards():
    blas = _one_blas_thread._blas

    def threads(_=None):
        return blas.info()[0]["num_threads"]

    with blas.limit(limits=2):
        inside = list(each(lambda _: [*each(threads, [0], "", silent), threads()], range(4), "", silent))
        assert np.unique(inside).tolist() == [1]
        assert threads() == 2
