import unittest

from bookshop import catalogue, sessions

SECRET = "an example secret that is long enough to sign with"


class Bookshop(unittest.TestCase):
    def test_blurb(self):
        self.assertEqual(catalogue.blurb("moby-dick"), "Moby-Dick: 1,250,000 sold")

    def test_export(self):
        self.assertIn('title = "Moby-Dick"', catalogue.export())

    def test_a_session_ends(self):
        self.assertEqual(sessions.reader_of(sessions.sign_in("ishmael", SECRET), SECRET), "ishmael")
        self.assertIsNone(sessions.reader_of(sessions.sign_in("ishmael", SECRET, seconds=-60), SECRET))
