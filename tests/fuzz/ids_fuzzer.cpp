// The input is a databuild.ids, and also an asset's path.
#include "core/text.h"
#include "formats/id_file.h"
#include "tests/fuzz/fuzzer.h"

namespace databuild::fuzz {
namespace {

void RequireSurvivesSaving(const IdFile& file) {
  Require(Must(IdFile::Parse(file.Text())).Fingerprint() == file.Fingerprint(),
          "a saved file reads back the same");
}

}  // namespace

bool Fuzz(ByteView input) {
  IdFile ours;
  if (!input.empty()) ours.Record(Fold(input), 1);
  RequireSurvivesSaving(ours);

  const Result<IdFile> theirs = IdFile::Parse(input);
  if (!theirs.ok()) return false;
  RequireSurvivesSaving(*theirs);
  RequireSurvivesSaving(IdFile::Merge({}, ours, *theirs));
  Require(IdFile::Merge(*theirs, *theirs, {}).empty(), "a merge takes the other side's removals");
  return true;
}

std::vector<Bytes> Seeds() {
  return {"# Ids\n0x00000001 hero.png\n0xDEADbeef\tUI/Straße é.png\n",
          "\xEF\xBB\xBF"
          "0x00000002 \"a\\tb\\u00e9\\ud83d\\ude00\"\r\n0x00000003 /ff41\r\n",
          Bytes("\xFF\xFE#\0\n\0", 6), "#ΐİẞǰᾳͅ한Å"};
}

}  // namespace databuild::fuzz
