// Sounds as recorders, editors and converters leave them, through the real program.
#include <fmt/core.h>

#include "tests/support/test_project.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class SoundFiles : public ::testing::Test, public TestProject {
 protected:
  /// Both run in the assets folder.
  std::string Tools(const std::string& script) const {
    const Outcome outcome = Shell("set -e; cd assets\n" + script);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }
  void Python(const std::string& script) const {
    Tools(fmt::format("PYTHONPATH={} /usr/bin/python3 -B -c {}; rm -f decoded.wav",
                      ShellQuote((SourceFolder() / "tests/sound").string()),
                      ShellQuote("from sounds import *\n" + script)));
  }
  void Builds() const {
    const Built built = Build();
    EXPECT_EQ(built.status, 0) << built.err;
    EXPECT_THAT(built.Diagnostics(), ElementsAre());
  }
  /// `arguments` are those of `check` in sounds.py.
  void Check(const std::string& name, const std::string& arguments) const {
    SCOPED_TRACE(name);
    Write("out.opus", Cat(name));
    Python("check('../out.opus', " + arguments + ")");
  }
  /// Of a mono sound.
  int SamplesOf(const std::string& name) const {
    Write("out.opus", Cat(name));
    return std::stoi(Tools("opusdec --quiet ../out.opus - | wc -c")) / 2;
  }
};

TEST_F(SoundFiles, AWavsDataSizeMayCountItsHeader) {
  Python(R"(
for name, riff, data in (('a', 1636, 1600), ('data', 1636, 1644), ('both', 1680, 1644),
                         ('equal', 1644, 1644), ('part', 1636, 1616)):
    save_wav(name + '.wav')
    patch(name + '.wav', 4, riff)
    patch(name + '.wav', 40, data))");
  Builds();
  for (const char* name : {"data.wav", "both.wav", "equal.wav", "part.wav"})
    EXPECT_TRUE(Cat(name) == Cat("a.wav")) << name;
  for (const char* name : {"a.wav", "data.wav", "both.wav"}) {
    Add("cut.wav", Read(std::string("assets/") + name).substr(0, 1642));
    EXPECT_THAT(Build(), FailsWith({"cut.wav:1 sound-cut-off"})) << name;
  }
}

TEST_F(SoundFiles, AnMp3sLastFrameMayBeShort) {
  Python("save_wav('../a.wav', 48000, 24000)");
  // Each frame is 1,152 samples in 192 bytes.
  Tools(R"(lame --quiet -b64 ../a.wav ../a.mp3; head -c -50 ../a.mp3 > short.mp3
           (cat short.mp3; printf TAG%0125d 0) > tagged.mp3)");
  Builds();
  EXPECT_NEAR(SamplesOf("short.mp3"), 24000 - 576, 576);
  EXPECT_TRUE(Cat("tagged.mp3") == Cat("short.mp3"));

  Tools(R"(lame --quiet -b64 -t ../a.wav ../bare.mp3; head -c -50 ../bare.mp3 > bare.mp3
           head -c -192 ../bare.mp3 > whole.mp3)");
  const Built built = Build();
  EXPECT_EQ(built.status, 0);
  EXPECT_THAT(built.Diagnostics(), ElementsAre("bare.mp3:1 sound-cut-off"));
  EXPECT_TRUE(Cat("bare.mp3") == Cat("whole.mp3"));

  Tools("head -c -500 ../a.mp3 > bare.mp3");
  EXPECT_THAT(Build(), FailsWith({"bare.mp3:1 sound-cut-off"}));
}

TEST_F(SoundFiles, AWavMayWrapAnMp3) {
  Python("save_wav('../a.wav', 48000, 24000)");
  Tools("lame --quiet -b64 -t ../a.wav a.mp3");
  Python(R"(
form = struct.pack('<HHIIHHHHIHHH', 0x55, 1, 48000, 8000, 1152, 0, 12, 1, 2, 1152, 1, 1393)
body = b'WAVE' + chunk(b'fmt ', form) + chunk(b'data', Path('a.mp3').read_bytes())
Path('a.wav').write_bytes(chunk(b'RIFF', body)))");
  Builds();
  EXPECT_TRUE(Cat("a.wav") == Cat("a.mp3"));
}

TEST_F(SoundFiles, AnOggMayHoldCoverArt) {
  Python(R"(
from PIL import Image
save_wav('../a.wav', 48000, 14001)
Image.frombytes('RGB', (600, 600), np.random.default_rng(1).bytes(1080000)).save('../cover.png'))");
  Tools(R"(oggenc -Q ../a.wav -o a.ogg; oggenc -Q --skeleton ../a.wav -o skeleton.ogg
           (printf COVERART=; base64 -w0 ../cover.png; echo) | vorbiscomment -w a.ogg comment.ogg
           opusenc --quiet ../a.wav a.opus
           opusenc --quiet --picture ../cover.png ../a.wav comment.opus)");
  Python(R"(
add_video('a.ogg', 'first.ogg', True)
add_video('a.ogg', 'second.ogg', False)
add_video('a.opus', 'video.opus', True))");
  Builds();
  for (const char* name : {"first.ogg", "second.ogg", "skeleton.ogg", "comment.ogg"})
    EXPECT_TRUE(Cat(name) == Cat("a.ogg")) << name;
  for (const char* name : {"video.opus", "comment.opus"})
    EXPECT_TRUE(Cat(name) == Cat("a.opus")) << name;

  Tools("head -c -1 first.ogg > cut.ogg; cat first.ogg second.ogg > two.ogg");
  EXPECT_THAT(Build(), FailsWith({"cut.ogg:1 sound-cut-off", "two.ogg:1 sound-unsupported"}));
}

TEST_F(SoundFiles, ACompressedWavEndsWhereItsFactChunkSays) {
  Python("save_wav('pcm.wav', 8000, 2400, after=chunk(b'fact', struct.pack('<I', 2300)))");
  Tools(R"(for codec in ima-adpcm ms-adpcm gsm-full-rate; do sox pcm.wav -e $codec $codec.wav; done
           cp ms-adpcm.wav short.wav; cp ima-adpcm.wav wrong.wav)");
  Python(R"(
shorten_last_block('short.wav', 20)
patch('wrong.wav', Path('wrong.wav').read_bytes().index(b'fact') + 8, 1200))");
  Builds();
  for (const char* name : {"pcm", "ima-adpcm", "ms-adpcm", "gsm-full-rate", "short"})
    Check(std::string(name) + ".wav", "8000, 2400, [440]");
  EXPECT_EQ(SamplesOf("wrong.wav"), 5 * 505);
}

TEST_F(SoundFiles, ChannelsThatAreForNoSpeakerAreKeptWhole) {
  const std::string pitches = "(300, 400, 500, 3000, 600, 700, 800, 900)";
  Python("for n in (4, 6, 8): save_wav(f'{n}.wav', 48000, 9600, " + pitches + "[:n], mask=0)");
  Tools(R"(flac -s --channel-map=none 6.wav
           metaflac --remove-all-tags --set-tag=WAVEFORMATEXTENSIBLE_CHANNEL_MASK=0x0000 6.flac)");
  Builds();
  for (const std::string name : {"4.wav", "6.wav", "8.wav", "6.flac"})
    Check(name, fmt::format("48000, 9600, {}[:{}]", pitches, name[0]));

  Python("save_wav('hexagon.wav', 48000, 9600, " + pitches + "[:6], mask=0x137)");
  EXPECT_THAT(Build().Diagnostics(), ElementsAre("hexagon.wav:1 sound-speakers"));
  Check("hexagon.wav", "48000, 9600, " + pitches + "[:6]");
}

TEST_F(SoundFiles, ALoopFromZeroToZeroIsNone) {
  Python(R"(
save_wav('a.wav')
save_wav('zero.wav', after=smpl(0, 0))
save_wav('end.wav', after=smpl(799, 799))
save_wav('two.wav', after=smpl(0, 1)))");
  Tools(R"(flac -s a.wav -o length.flac -T LOOPSTART=0 -T LOOPLENGTH=0
           flac -s a.wav -o end.flac -T LOOPSTART=0 -T LOOPEND=0
           flac -s a.wav -o start.flac -T LOOPSTART=0)");
  Builds();
  for (const char* name : {"zero.wav", "end.wav", "length.flac", "end.flac"})
    EXPECT_THAT(Cat(name), Not(HasSubstr("LOOP"))) << name;
  EXPECT_THAT(Cat("two.wav"), HasSubstr("LOOPLENGTH=12"));
  EXPECT_THAT(Cat("start.flac"), HasSubstr("LOOPLENGTH=4800"));
}

TEST_F(SoundFiles, AFlacMayHaveAnyDepth) {
  Python("for bits in (8, 12, 20, 24, 32): save_flac(f'{bits}.flac', bits)");
  Tools("flac -s -d 12.flac 20.flac 32.flac");
  Builds();
  for (const std::string bits : {"8", "12", "20", "24", "32"}) {
    EXPECT_EQ(Tools("metaflac --show-bps " + bits + ".flac"), bits + "\n");
    Check(bits + ".flac", "48000, 9600, [440]");
  }
  for (const std::string bits : {"12", "20", "32"})
    EXPECT_TRUE(Cat(bits + ".wav") == Cat(bits + ".flac")) << bits;
}

}  // namespace
}  // namespace databuild::testing
