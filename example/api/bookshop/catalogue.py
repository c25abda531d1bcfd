import humanize
import tomli_w
from cachetools.lru import LRUCache

BOOKS = {"moby-dick": {"title": "Moby-Dick", "sold": 1_250_000}}
_blurbs = LRUCache(maxsize=100)


def blurb(slug):
    if slug not in _blurbs:
        book = BOOKS[slug]
        _blurbs[slug] = f"{book['title']}: {humanize.intcomma(book['sold'])} sold"
    return _blurbs[slug]


def export():
    return tomli_w.dumps(BOOKS)
