#include <fmt/core.h>
#include <gmock/gmock.h>

#include "builders/sound/sound_builder.h"
#include "core/digest.h"
#include "tests/support/pinned.h"
#include "tests/support/sandbox.h"

namespace databuild::testing {
namespace {

namespace fs = std::filesystem;
using Values = decltype(Settings::values);

class Sound : public ::testing::Test {
 protected:
  // Every job claims to be a WAV, so content has to decide.
  Result<CompileOutput> Compile(ByteView bytes, Values values = {}) const {
    return builder_->Compile({.files = {{.bytes = Bytes(bytes), .suffix = "wav"}},
                              .settings = WithDefaults(builder_->info(), {std::move(values)})});
  }
  CompileOutput Build(ByteView bytes, Values values = {}) const {
    Result<CompileOutput> output = Compile(bytes, std::move(values));
    if (!output.ok()) throw std::runtime_error(Format(output.error()));
    return *std::move(output);
  }
  /// Builds each file to NAME.out.
  void BuildFiles(const std::vector<std::string>& names) const {
    for (const std::string& name : names) box_.Write(name + ".out", Build(box_.Read(name)).bytes);
  }
  std::string ErrorCode(ByteView bytes) const {
    const Result<CompileOutput> output = Compile(bytes, {{"keep_source", true}});
    return output.ok() ? "" : output.error().code;
  }

  std::string Shell(const std::string& script) const {
    const Outcome outcome = box_.Shell("set -e\n" + script);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }
  /// Runs a script with all of sounds.py.
  void Python(const std::string& script) const {
    Shell(fmt::format("PYTHONPATH={} /usr/bin/python3 -B -c {}",
                      ShellQuote((SourceFolder() / "tests/sound").string()),
                      ShellQuote("from sounds import *\n" + script)));
  }
  /// From a.wav.
  void EncodeLossless() const { Shell("flac -s --no-padding a.wav"); }
  void EncodeOgg() const { Shell("oggenc -Q -q6 a.wav; opusenc --quiet a.wav a.opus"); }

  /// The output's loop comments, or else its warning's code.
  std::string LoopOf(const std::string& name) const {
    const CompileOutput output = Build(box_.Read(name));
    box_.Write("loop.opus", output.bytes);
    return Shell("opusinfo loop.opus | grep -o 'LOOP.*' | xargs | tr -d '\\n'") +
           (output.diagnostics.empty() ? "" : output.diagnostics[0].diagnostic.code);
  }

  const std::unique_ptr<Builder> builder_ = MakeSoundBuilder();
  const Sandbox box_;
};

TEST_F(Sound, KeepsLengthAtAnyRateAndDepth) {
  const std::string cases =
      "for i, (rate, frames, bits) in enumerate([(8000, 4001, 8), (11000, 5503, 24), "
      "(22050, 9999, 16), (44100, 20001, 32), (48000, 9600, 16), (96000, 30000, 24)]): ";
  Python(cases + "save_wav(str(i), rate, frames, (440, 660)[:1 + i % 2], bits)");
  BuildFiles({"0", "1", "2", "3", "4", "5"});
  Python(cases + "check(f'{i}.out', rate, frames, (440, 660)[:1 + i % 2])");
  EXPECT_EQ(Build(box_.Read("1")).facts.values, (Values{{"seconds", 5503.0 / 11000},
                                                        {"channels", int64_t{2}},
                                                        {"sample_rate", int64_t{11000}}}));
}

TEST_F(Sound, KeepsTheLengthOfTinySounds) {
  const std::string cases =
      "for i, (rate, frames) in enumerate([(8000, 1), (11000, 7), (44100, 1), (48000, 1)]): ";
  Python(cases + "save_wav(str(i), rate, frames)");
  BuildFiles({"0", "1", "2", "3"});
  Python(cases + "assert len(decode(f'{i}.out')[1]) == frames, (rate, len(decode(f'{i}.out')[1]))");
}

TEST_F(Sound, DecodesEveryContainer) {
  Python("save_wav('a.wav', 48000, 14001, (440, 660))");
  EncodeLossless();
  EncodeOgg();
  Shell(R"(lame --quiet -V2 --add-id3v2 --tt Title a.wav a.mp3
           flac -s -d --force-rf64-format a.flac -o a.rf64
           tail -c +45 a.wav | flac -s -c --force-raw-format --endian=little --sign=signed \
             --channels=2 --bps=16 --sample-rate=48000 - | cat > piped.flac)");
  BuildFiles({"a.ogg", "a.opus", "a.mp3"});
  Python("for kind in ('ogg', 'opus', 'mp3'): check(f'a.{kind}.out', 48000, 14001, (440, 660))");
  const Bytes expected = Build(box_.Read("a.wav")).bytes;
  for (const char* name : {"a.flac", "a.rf64", "piped.flac"}) {
    EXPECT_TRUE(Build(box_.Read(name)).bytes == expected) << name;
  }
}

TEST_F(Sound, KeepsAllOfAVariableRateMp3WithoutAHeader) {
  Python(R"(
save_wav('a.wav', 44100, 88200)
data = Path('a.wav').read_bytes()
Path('a.wav').write_bytes(data[:44] + np.random.default_rng(1).bytes(9000) + bytes(176400 - 9000)))");
  Shell("lame --quiet -V2 -t a.wav a.mp3");
  // Without the header, the encoder's delay and padding cannot be told from sound.
  EXPECT_NEAR(Build(box_.Read("a.mp3")).facts.Number("seconds"), 2.04, 0.04);
}

TEST_F(Sound, KeepsEachChannelOnItsSpeaker) {
  // The fourth is the LFE from 5.1 up, and holds only bass.
  const std::string cases =
      "for n, mask in ((3, 7), (4, 0x33), (5, None), (6, 0x60F), (7, 0x70F), (8, 0x63F)):\n"
      "  pitches = (300, 400, 500, 60, 600, 700, 800, 900)[:n]\n  ";
  Python(cases + "save_wav(f'{n}.wav', 48000, 9600, pitches, mask=mask)");
  Shell("flac -s 6.wav 8.wav; oggenc -Q -q8 6.wav 8.wav; opusenc --quiet 6.wav 6.opus");
  BuildFiles({"3.wav", "4.wav", "5.wav", "6.wav", "7.wav", "8.wav", "6.flac", "8.flac", "6.ogg",
              "8.ogg", "6.opus"});
  Python(cases + "for path in Path().glob(f'{n}.*.out'): check(path, 48000, 9600, pitches)");
}

TEST_F(Sound, WarnsOfSpeakersThatOpusCannotName) {
  Python("save_wav('a.wav', 48000, 9600, (300, 400, 60), mask=0xB)");
  const CompileOutput output = Build(box_.Read("a.wav"));
  EXPECT_EQ(output.diagnostics.at(0).diagnostic.code, "sound-speakers");
  box_.Write("out", output.bytes);
  Python("check('out', 48000, 9600, (300, 400, 60))");
}

TEST_F(Sound, KeepsLoopsIn48kHzSamples) {
  Python(R"(
save_wav('a.wav')
save_wav('smpl.wav', frames=801, bits=8, after=smpl(100, 299))
save_wav('whole.wav', 44100, 1000, after=smpl(0, 999))
save_wav('past.wav', after=smpl(100, 5000)))");
  Shell(R"(oggenc -Q a.wav -o length.ogg -c LOOPSTART=100 -c LOOPLENGTH=200
           oggenc -Q a.wav -o start.ogg -c PAD=$(printf %070000d 0) -c loop_start=100
           oggenc -Q a.wav -o words.ogg -c LOOPSTART=soon
           flac -s a.wav -o end.flac -T LoopStart=100 -T LOOPEND=300
           opusenc --quiet --comment LOOPSTART=600 --comment LOOPLENGTH=1200 a.wav a.opus)");
  for (const char* name : {"smpl.wav", "length.ogg", "end.flac", "a.opus"}) {
    EXPECT_EQ(LoopOf(name), "LOOPSTART=600 LOOPLENGTH=1200") << name;
  }
  EXPECT_EQ(LoopOf("start.ogg"), "LOOPSTART=600 LOOPLENGTH=4200");
  EXPECT_EQ(LoopOf("whole.wav"), "LOOPSTART=0 LOOPLENGTH=1089");
  EXPECT_EQ(Shell("opusdec --quiet --rate 48000 loop.opus raw; wc -c < raw"), "2178\n");
  EXPECT_EQ(LoopOf("a.wav"), "");
  EXPECT_EQ(LoopOf("past.wav"), "sound-loop");
  EXPECT_EQ(LoopOf("words.ogg"), "sound-loop");
}

TEST_F(Sound, SettingsChooseTheBitrateOrTheSource) {
  Python("save_wav('a.wav', 48000, 48000)");
  const Bytes wav = box_.Read("a.wav");
  EXPECT_GT(Build(wav, {{"bitrate", int64_t{128}}}).bytes.size(),
            4 * Build(wav, {{"bitrate", int64_t{16}}}).bytes.size());
  EXPECT_TRUE(Compile(wav, {{"bitrate", int64_t{1}}}).ok());
  EXPECT_TRUE(Compile(wav, {{"bitrate", int64_t{2048}}}).ok());
  const CompileOutput kept = Build(wav, {{"keep_source", true}});
  EXPECT_TRUE(kept.bytes == wav);
  EXPECT_EQ(kept.facts, Build(wav).facts);
}

TEST_F(Sound, EveryCutIsAnError) {
  Python("save_wav('a.wav', 22050, 4500); save_wav('loop.wav', after=smpl(1, 2))");
  EncodeLossless();
  EncodeOgg();
  Shell("lame --quiet -b64 a.wav a.mp3");
  for (const char* name : {"loop.wav", "a.flac", "a.ogg", "a.opus", "a.mp3"}) {
    const Bytes bytes = box_.Read(name);
    EXPECT_EQ(ErrorCode(bytes), "") << name;
    // An MP3 may lack one frame of its sound, which is followed by up to two of padding.
    const size_t needed = bytes.size() - (name == std::string("a.mp3") ? 3 * 209 : 0);
    for (size_t length = 0; length < needed; ++length) {
      ASSERT_NE(ErrorCode(bytes.substr(0, length)), "") << name << " at " << length;
    }
    EXPECT_FALSE(Compile(bytes.substr(0, needed - 1)).ok()) << name;
  }
}

TEST_F(Sound, StreamedAndSloppyFilesGiveTheCleanResult) {
  Python("save_wav('a.wav', 22050, 4500)");
  EncodeLossless();
  EncodeOgg();
  Shell("lame --quiet -V2 a.wav a.mp3; lame --quiet -t a.wav bare.mp3");
  const Bytes wav = box_.Read("a.wav");
  const auto with_sizes = [&](uint32_t riff, uint32_t data) {
    Bytes changed = wav;
    StoreRaw(changed, 4, riff);
    StoreRaw(changed, 40, data);
    return changed;
  };
  for (const Bytes& bytes : {with_sizes(0, 0), with_sizes(36, 0), with_sizes(~0U, ~0U),
                             with_sizes(0x7FFFF024, 0x7FFFF000), with_sizes(9044, 9000)}) {
    EXPECT_TRUE(Build(bytes).bytes == Build(wav).bytes) << ToHex(bytes.substr(0, 44));
  }
  const Bytes id3v2 = Bytes("ID3\3\0\0\0\0\0\x0A", 10) + Bytes(10, '\0');
  const Bytes id3v1 = "TAG" + Bytes(125, 'x');
  for (const char* name : {"a.wav", "a.flac", "a.ogg", "a.mp3", "bare.mp3"}) {
    SCOPED_TRACE(name);
    const Bytes clean = box_.Read(name);
    EXPECT_TRUE(Build(id3v2 + clean + id3v1).bytes == Build(clean).bytes);
    EXPECT_TRUE(Build(clean + Bytes(5000, '\0')).bytes == Build(clean).bytes);
  }
}

TEST_F(Sound, NamesWhatIsWrong) {
  Python(R"(
save_wav('a.wav', 44100, 44100)
save_wav('none.wav', frames=0)
save_wav('only-tags.wav', frames=0, after=chunk(b'LIST', b'INFO'))
save_wav('nine.wav', pitches=[440] * 9)
save_wav('slow.wav', rate=10)
save_wav('nan.wav', pitches=[np.nan], bits=32))");
  EncodeLossless();
  EncodeOgg();
  EXPECT_EQ(ErrorCode(""), "sound-empty");
  EXPECT_EQ(ErrorCode(box_.Read("none.wav")), "sound-empty");
  EXPECT_EQ(ErrorCode(box_.Read("only-tags.wav")), "sound-empty");
  EXPECT_EQ(ErrorCode("<html>Not found</html>"), "sound-unknown-format");
  EXPECT_EQ(ErrorCode(box_.Read("slow.wav")), "sound-limit");
  EXPECT_EQ(ErrorCode(box_.Read("nan.wav")), "sound-corrupt");
  EXPECT_EQ(ErrorCode(box_.Read("a.ogg") + box_.Read("a.ogg")), "sound-unsupported");
  for (const char* name : {"a.ogg", "a.flac"}) {
    Bytes bytes = box_.Read(name);
    EXPECT_EQ(ErrorCode(bytes.replace(bytes.size() - 900, 4, "junk")), "sound-corrupt") << name;
  }
  const Result<CompileOutput> nine = Compile(box_.Read("nine.wav"));
  ASSERT_FALSE(nine.ok());
  EXPECT_EQ(nine.error().cause, "the sound has 9 channels; the limit is 8");
}

TEST_F(Sound, RealSoundsBuild) {
  SKIP_WITHOUT_SHARED();
  int built = 0;
  for (const fs::path& path : fs::directory_iterator(SharedFolder() / "data/platformer/sounds")) {
    box_.Write("out.opus", Build(Slurp(path)).bytes);
    EXPECT_EQ(Shell("opusdec --quiet out.opus raw; wc -c < raw"),
              Shell("oggdec -Q -R -o - " + ShellQuote(path.string()) + " | wc -c"))
        << path;
    ++built;
  }
  EXPECT_GT(built, 0);
}

// libopus's packets depend on the processor, so the pinned sound is silence.
TEST_F(Sound, Golden) {
  const auto& versions = builder_->info().versions;
  Python("save_wav('a.wav', 44100, 5000, [0] * 2, after=smpl(100, 299))");
  EXPECT_THAT(versions.at("builder") + " " + Sha256(Build(box_.Read("a.wav")).bytes).Hex(),
              IsPinned("2 8befa2e67a2fe9d073c4e13ced94dc0e76b23554c9090f660256613c2e60f60e",
                       "2 eb7ad91dc9cd486a85c39034b5b07ee8259e8eb2772b9c24437693ad5a12a548"))
      << "when the output changes, raise the builder's version and pin both";
}

}  // namespace
}  // namespace databuild::testing
