import numpy as np

from siamese_surf.data.sampler import BalancedSampler

CLASSES = np.random.default_rng(0).permutation([7] * 40 + [3] * 3 + [5])


def batches(size, rank=0, ranks=1, epoch=0):
    sampler = BalancedSampler(CLASSES, size, per_class=2, batches=20, seed=1, rank=rank, ranks=ranks)
    sampler.set_epoch(epoch)
    assert len(sampler) == len(list(sampler))
    return np.array(list(sampler)).reshape(20, size)


def test_classes_come_equally_often_and_in_runs():
    drawn = batches(6)
    assert all(sorted(CLASSES[batch]) == [3, 3, 5, 5, 7, 7] for batch in drawn)
    assert np.array_equal(CLASSES[drawn[:, ::2]], CLASSES[drawn[:, 1::2]])
    assert len(np.unique(drawn)) == len(CLASSES)


def test_ranks_share_the_batch_of_one_process_and_epochs_differ():
    assert np.array_equal(np.hstack([batches(3, rank, 2) for rank in (0, 1)]), batches(6))
    assert not np.array_equal(batches(6, epoch=1), batches(6))
