"""Embed each text once, however many stores are filled with it."""

import sqlite3
import threading

import numpy as np


class Remembering:
    """An embedder that keeps its vectors, so that filling a second store is quick and exact search has them whole."""

    def __init__(self, inner, path):
        self._inner, self.model = inner, inner.model
        self._lock = threading.Lock()
        self._cache = sqlite3.connect(path, timeout=120, isolation_level=None, check_same_thread=False)
        self._cache.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS vectors (text "
            "PRIMARY KEY, vector)"
        )

    def embed(self, wanted):
        with self._lock:
            rows = (self._cache.execute("SELECT * FROM vectors WHERE text = ?", [text]).fetchone() for text in wanted)
            known = {text: np.frombuffer(data, dtype=np.float32) for text, data in filter(None, rows)}
            missing = [text for text in wanted if text not in known]
            known |= zip(missing, self._inner.embed(missing), strict=True)
            self._cache.executemany(
                "INSERT OR IGNORE INTO vectors VALUES (?, ?)", [(text, known[text].tobytes()) for text in missing]
            )
        return [known[text] for text in wanted]

    def try_again(self):
        self._inner.try_again()
