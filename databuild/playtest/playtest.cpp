#include "databuild/playtest/playtest.h"

#include <fmt/core.h>

#include <unordered_map>

#include "core/path.h"
#include "core/platform/datagram.h"
#include "core/platform/identity.h"
#include "core/text.h"

namespace databuild::serve {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view kQuestion = "databuild playtests 1";
// A question is as long as any answer, so that a forged sender gains nothing.
constexpr size_t kQuestionSize = 1200;
constexpr const char* kLoopbackBroadcast = "127.255.255.255";
constexpr std::chrono::milliseconds kRound(150);
constexpr int kRounds = 3;

Handler FrozenAssets(const FrozenSource& source, Blobs& blobs) {
  std::unordered_map<std::string, const FrozenAsset*> names;
  for (const FrozenAsset& asset : source.assets) {
    names[Fold(asset.path)] = names[asset.guid.ToString()] = &asset;
    names.try_emplace(Fold(asset.file), &asset);
  }
  return [&source, &blobs,
          names = std::move(names)](const HttpRequest& request) -> Result<HttpReply> {
    const std::string name = ResolveName("", request.rest).value_or("");
    auto found = names.find(Fold(name));
    if (found == names.end()) found = names.find(Fold(InLooseFolder(name)));
    if (found == names.end())
      return Error(codes::kNoSuchAsset, fmt::format("the playtest has no asset '{}'", request.rest),
                   "read its manifest");
    const FrozenAsset& asset = *found->second;
    if (!asset.digest)
      return Error(codes::kAssetFailed, fmt::format("'{}' has failed to build", asset.path),
                   "correct it, and host the playtest again");
    DB_ASSIGN(HttpReply reply, blobs.Reply(*asset.digest, source.blobs.at(*asset.digest)));
    reply.type = asset.media_type;
    return reply;
  };
}

}  // namespace

std::map<Digest, uint64_t> Playtest::Sizes() const {
  std::map<Digest, uint64_t> sizes = source.blobs;
  for (const auto& [name, items] : carried.folders) {
    for (const CarriedFolders::Item& item : items) sizes[item.blob.digest] = item.blob.size;
  }
  return sizes;
}

void AddPlaytestRoutes(HttpServer& server, const Playtest& playtest, Blobs& blobs) {
  const FrozenSource& source = playtest.source;
  server.Get("/manifest", [&source](const HttpRequest&) {
    return HttpReply{.body = source.manifest, .etag = Sha256(source.manifest).Hex()};
  });
  server.Get("/packages.json", [&source](const HttpRequest&) {
    return HttpReply{"application/json", source.packages};
  });
  server.Get(kPlaytestFile, [&playtest](const HttpRequest&) {
    return HttpReply::Of(Json(playtest.summary).Add("cargo", playtest.carried.ToJson()));
  });
  server.Get("/assets/*", FrozenAssets(source, blobs));
  server.Get("/blobs/*",
             [&blobs, sizes = playtest.Sizes()](const HttpRequest& request) -> Result<HttpReply> {
               DB_ASSIGN(const Digest digest, DigestInPath(request.rest));
               const auto found = sizes.find(digest);
               if (found == sizes.end())
                 return Error(codes::kMissingBlob, "the playtest has no such blob",
                              "read its manifest");
               return blobs.Reply(digest, found->second);
             });
}

Result<std::jthread> Announce(const HostPort& group, const HostPort& server, Json summary) {
  DB_ASSIGN(DatagramSocket socket, DatagramSocket::Open());
  DB_TRY(socket.Bind({server.IsLoopback() ? kLoopbackBroadcast : "0.0.0.0", group.port}));
  const bool anywhere = server.host == "0.0.0.0" || server.host == "[::]";
  summary.Add("id", RandomHex(8)).Add("host", anywhere ? "" : server.host).Add("port", server.port);
  if (WriteJson(summary).size() > kQuestionSize) summary.Set("folders", Json::Array());
  return std::jthread(
      [socket = std::move(socket), answer = WriteJson(summary)](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          const std::optional<DatagramSocket::Received> asked = socket.Receive(kRound);
          if (asked && asked->bytes.size() == kQuestionSize && asked->bytes.starts_with(kQuestion))
            static_cast<void>(socket.Send(asked->from, answer));
        }
      });
}

Result<std::vector<Json>> FindPlaytests(const HostPort& group) {
  DB_ASSIGN(const DatagramSocket socket, DatagramSocket::Open());
  Bytes question(kQuestion);
  question.resize(kQuestionSize, ' ');
  std::map<std::string, Json> found;
  for (int round = 0; round < kRounds; ++round) {
    DB_TRY(socket.Send({kLoopbackBroadcast, group.port}, question));
    // A machine with no network still has its own playtests.
    if (const Status sent = socket.Send(group, question);
        !sent.ok() && sent.error().code == codes::kUsage)
      return sent.error();
    for (const Clock::time_point end = Clock::now() + kRound; Clock::now() < end;) {
      const std::optional<DatagramSocket::Received> answer = socket.Receive(kRound / 3);
      Result<Json> summary = ParseJson(answer ? answer->bytes : "");
      if (!summary.ok() || !summary->is_object()) continue;
      const std::string host =
          (*summary)["host"].text.empty() ? answer->from.host : (*summary)["host"].text;
      summary->Set("url", fmt::format("http://{}:{}", host, (*summary)["port"].text));
      std::string key = (*summary)["name"].text + " " + (*summary)["id"].text;
      found.try_emplace(std::move(key), *std::move(summary));
    }
  }
  std::vector<Json> playtests;
  playtests.reserve(found.size());
  for (auto& [key, summary] : found) playtests.push_back(std::move(summary));
  return playtests;
}

}  // namespace databuild::serve
