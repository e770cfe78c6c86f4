"""Every URI in an export leads to its file."""
import unittest
from urllib.parse import quote

from art import ArtStudio, data_uri, document, gltf, image_files, noise, validator_errors
from studio import files_in

MAGIC = {"bc": ("image/ktx2", b"\xabKTX"), "web": ("image/webp", b"RIFF")}


class Names(ArtStudio):

    def assert_loads(self, *models):
        for target, (media_type, magic) in MAGIC.items():
            for model in models:
                glb = self.export(target) / model
                self.assertEqual({each["mimeType"] for each in document(glb)["images"]},
                                 {media_type})
                self.assertEqual({path.read_bytes()[:4] for path in image_files(glb).values()},
                                 {magic})
        self.assertEqual(validator_errors([self.top / "web" / model for model in models]), [])

    def test_however_the_source_names_its_image(self):
        self.add({"Art/Wall é #1%.png": noise(), "Art/tagged@de.png": noise(),
                  "Art/tagged.png": noise()})
        name = quote("Wall é #1%.png")
        spellings = (f"../Art/{name}", f"/Art/{name}", f"..\\art\\{name.upper()}",
                     "../Art/" + quote("Wall e\u0301 #1%.png"), "./../Art/tagged@de.png")
        self.add({f"models/{i}.gltf": gltf({"baseColor": uri}) for i, uri in enumerate(spellings)})
        self.add({"models/o.obj": "mtllib lib/o.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\n"
                                  "usemtl m\nf 1/1 2/1 3/1\n",
                  "models/lib/o.mtl": "newmtl m\nmap_Kd ../../Art/tagged.png\n"})
        self.assert_loads("models/o.obj.glb", *(f"models/{i}.gltf.glb" for i in range(5)))

    def test_names_that_we_make_need_no_escapes(self):
        slots = {"baseColor": data_uri(noise()), "normal": data_uri(noise(seed=1)),
                 "occlusion": data_uri(noise(seed=2)), "emissive": "t.png",
                 "metallicRoughness": "t.png"}
        self.add({"fox.gltf": gltf(slots, names=("Base Color?", "a@b/c", "x" * 300)),
                  "t.png": noise(), "m.material.json": {"shaders": ["s.frag"]},
                  "s.frag": "#version 450\nvoid main() {}\n"})
        self.assert_loads("fox.gltf.glb")
        self.assertEqual([name for name in files_in(self.top / "web") if quote(name) != name], [])

    def test_a_models_image_keeps_a_name_that_another_file_has(self):
        self.add({"t.png": noise(), "t.png.webp": noise(seed=1), "t.png.ktx2": noise(seed=2),
                  "m.gltf": gltf({"baseColor": "t.png"})})
        self.assert_loads("m.gltf.glb")

    def test_a_model_that_is_renamed_or_copied(self):
        self.add({"a.gltf": gltf({"baseColor": data_uri(noise())})})
        self.assert_loads("a.gltf.glb")
        self.must("mv", "a.gltf", "sub/b.gltf")
        self.add({"c.gltf": (self.assets / "sub/b.gltf").read_bytes()})
        self.assert_loads("sub/b.gltf.glb", "c.gltf.glb")


if __name__ == "__main__":
    unittest.main()
