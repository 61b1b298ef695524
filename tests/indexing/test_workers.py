import os

from ctxmode_index.indexing.workers import Workers


def test_a_job_that_ends_its_process_fails_alone():
    workers = Workers()
    jobs = ["1 + 1", "__import__('os')._exit(1)", "__import__('os').getpid()"]
    results = dict(workers.run(eval, jobs))
    workers.release()
    assert (results[jobs[0]], results[jobs[1]]) == (2, None)
    assert results[jobs[2]] not in (None, os.getpid())
