import multiprocessing
import threading
import time

import pytest

from spacy_implicit.linguistics import syntax


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
def test_a_child_forked_while_another_thread_tags_can_tag():
    holding = threading.Event()

    def hold():
        with syntax._borrowed():
            holding.set()
            time.sleep(0.3)

    threading.Thread(target=hold).start()
    holding.wait()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        tags = pool.apply_async(syntax.tag, ([["It", "failed", "."]],)).get(timeout=60)
    assert tags == [["PRP", "VBD", "."]]
