"""Models, in 3D."""
import unittest

from page_fixture import PageTest


class Models(PageTest):
    def test_a_model_is_drawn(self):
        self.serve()
        self.open("asset", path="models/block.obj")
        self.see("Triangles\n12")
        self.assertEqual((self.pixel(260, 170)[3], self.pixel(0, 0)[3]), (255, 0))


if __name__ == "__main__":
    unittest.main()
