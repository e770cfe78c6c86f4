// The input is a byte of options, an MTL file, and an OBJ file for the Model builder.
#include "core/platform/module.h"
#include "tests/fuzz/model_harness.h"

// The fuzzers are built without the modules, which hold other people's parsers.
databuild::Result<void*> databuild::LoadModuleFunction(std::string_view, const char*) {
  return Error(codes::kMissingModule, "", "");
}

namespace databuild::fuzz {

bool Fuzz(ByteView bytes) {
  Input input(bytes);
  const bool optimize = input.Number<uint8_t>() % 2 == 1;
  const ByteView mtl = input.Piece();
  return FuzzModel(input.rest(), "obj", mtl, optimize);
}

std::vector<Bytes> Seeds() {
  const auto seed = [](uint8_t optimize, ByteView mtl, ByteView obj) {
    return (Raw(optimize) + Sized(mtl)).append(obj);
  };
  return {seed(0, "", "v 0 0 0 1 .5 0\r\nv 1 0 0\r\nv 0 1 \\\r\n 0\r\nl 1 2 3\r\np -1\r\n"),
          seed(1, "",
               "o site\nv 4500000.01 0 0\nv 4500000.11 0 0\nv 4500000.01 .1 0\ns 1\nf 1 2 3\n"
               "g annex\nv 3e38 1 1\nv -3e38 1 2\nf 1 4 5\n"),
          seed(0, "newmtl gr\xFCn\nmap_Kd missing\xFC.png\n",
               "mtllib T\xFCr.mtl missing.mtl\nusemtl gr\xFCn\nv 0 0 0\np 1\n"),
          seed(1, R"(newmtl wall
Kd 0.5
Ke 1 0 0
Ns 250
d 0.5
map_Kd -s 2 4 -o 0.5 -clamp on red brick.png
map_Bump -bm 0.5 n.png
map_Ks n.png
newmtl steel
Pm 1
Pr 0.1
)",
               R"(mtllib "a b.mtl" # note
o house
g door
v -1 0 0
v 0 5 0
v 1 0 0
v 0 10 0
vt 0 0.25
vn 0 0 2
vn nan 0 0
usemtl wall
f 1/1/1 2/1/1 3/1/2 4/1/1
usemtl steel
f -1//1 -2//1 -3//1
)")};
}

}  // namespace databuild::fuzz
