"""Shows that the layer check fails when it should."""
import unittest

from layers import problems_in


class LayersTest(unittest.TestCase):
    def test_allows_includes_that_point_down(self) -> None:
        for path, name in [("core/platform/a.cpp", '"core/b.h"'),
                           ("store/a.cpp", "<fmt/core.h>"),
                           ("databuild/graph/a.h", '"databuild/source/b.h"'),
                           ("worker/a.cpp", '"builders/b.h"'),
                           ("tests/a/a.cpp", '"databuild/cli/b.h"')]:
            self.assertEqual(problems_in(path, f"#include {name}"), [])

    def test_refuses_includes_that_point_up_or_sideways(self) -> None:
        for path, name in [("core/a.h", '"store/b.h"'),
                           ("core/a.h", "<store/b.h>"),
                           ("core/a.h", '"../store/b.h"'),
                           ("builders/raw/a.cpp", '"manifests/b.h"'),
                           ("databuild/project/a.h", '"databuild/source/b.h"'),
                           ("databuild/source/a.h", '"databuild/graph/b.h"'),
                           ("databuild/graph/a.h", '"databuild/cli/b.h"'),
                           ("databuild/cli/a.cpp", '"tests/support/b.h"'),
                           ("databuild/cli/a.cpp", '"worker/b.h"'),
                           ("worker/a.cpp", '"databuild/project/b.h"')]:
            self.assertRegex("".join(problems_in(path, f"\n# include {name}")),
                             f"^{path}:2: error: .* is not below")

    def test_refuses_a_folder_in_no_layer(self) -> None:
        self.assertIn("no layer", problems_in("misc/a.cpp", "")[0])


if __name__ == "__main__":
    unittest.main()
