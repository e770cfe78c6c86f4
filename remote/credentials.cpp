#include "remote/credentials.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/json.h"
#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/program.h"
#include "core/platform/system.h"
#include "core/platform/user_program.h"
#include "core/text.h"
#include "core/token.h"
#include "core/trust.h"

namespace databuild {
namespace {

// Higher for a closer match. Nullopt for none.
std::optional<size_t> Closeness(std::string_view hosts, const std::string& host) {
  if (hosts.empty()) return 0;
  if (hosts == host) return SIZE_MAX;
  const bool below = hosts.starts_with("*.") && ("." + host).ends_with(hosts.substr(1));
  return below ? std::optional(hosts.size()) : std::nullopt;
}

const CredentialHelper* HelperFor(const RemoteIdentity& identity, const Address& address) {
  const CredentialHelper* best = nullptr;
  std::optional<size_t> closest = 0;
  for (const CredentialHelper& helper : identity.helpers) {
    const std::optional<size_t> close = Closeness(helper.hosts, AsciiLower(address.server.host));
    if (close < closest) continue;
    closest = close;
    best = &helper;
  }
  return best;
}

// Errors never quote it, as it holds secrets.
std::optional<HelperAnswer> ParseHelperAnswer(ByteView printed) {
  const Result<Json> json = ParseJson(printed);
  if (!json.ok() || !json->is_object()) return std::nullopt;
  const Json& headers = (*json)["headers"];
  if (!headers.is_object() && !headers.is_null()) return std::nullopt;
  HelperAnswer answer{.expires = (*json)["expires"].text};
  for (const JsonMember& member : headers.members) {
    if (!member.value.is_array()) return std::nullopt;
    for (const Json& value : member.value.items) {
      const Result<Header> header = MakeHeader(member.key, value.text);
      if (!value.is_string() || !header.ok()) return std::nullopt;
      answer.headers.push_back(*header);
    }
  }
  return answer;
}

Result<HelperAnswer> AskHelper(const CredentialHelper& helper, const Address& address) {
  const auto failed = [&](const std::string& how, const std::string& fix) {
    return Error(codes::kFarmDenied,
                 fmt::format("the credential helper {} {}", helper.program, how), fix);
  };
  const std::string program =
      IsBareName(helper.program) ? FindProgram(helper.program).value_or("") : helper.program;
  if (!IsFile(program)) return failed("was not found", "install it, or correct its name");
  // With the scheme that Bazel gives for gRPC, which helpers expect.
  const Json request = Json::Object().Add("uri", "https://" + address.server.ToString() + "/");
  const Result<UserProgramExit> exit = UserProgram::Run(
      {.arguments = {program, "get"}, .folder = helper.folder, .input = WriteJson(request)});
  if (!exit.ok() && exit.error().code == codes::kInterrupted) return exit.error();
  if (!exit.ok()) return failed("did not start: " + exit.error().cause, "make it executable");
  if (!exit->succeeded())
    return failed("failed: " + exit->Complaint(), "do as it says, or sign in again");
  if (std::optional<HelperAnswer> answer = ParseHelperAnswer(exit->output))
    return *std::move(answer);
  return failed("printed no headers that can be sent",
                R"(have it print {"headers": {"NAME": ["VALUE"]}})");
}

Result<std::vector<Header>> HeadersOf(const RemoteSettings& settings) {
  std::vector<Header> headers = settings.headers;
  const std::string lines = EnvironmentVariable("DATABUILD_REMOTE_HEADERS");
  for (const std::string_view line : Split(lines, '\n')) {
    if (Trim(line).empty()) continue;
    const Result<Header> header = ParseHeader(line);
    if (!header.ok()) return header.error().In("$DATABUILD_REMOTE_HEADERS");
    headers.push_back(*header);
  }
  DB_ASSIGN(const std::string token, ReadToken(settings.token_file, "DATABUILD_TOKEN"));
  if (!token.empty() && std::ranges::count(headers, "authorization", &Header::name) == 0)
    headers.push_back({"authorization", "Bearer " + token});
  return headers;
}

}  // namespace

Result<Header> MakeHeader(std::string_view name, std::string_view value) {
  Header header{AsciiLower(Trim(name)), std::string(Trim(value))};
  if (header.name.empty() || header.name.find_first_not_of(
                                 "abcdefghijklmnopqrstuvwxyz0123456789-_.") != std::string::npos) {
    return Error(codes::kBadSetting, "a header's name is empty, or has a character that none may",
                 "write NAME=VALUE, and the name with letters, digits, '-', '_' and '.'");
  }
  if (header.name.starts_with("grpc-") || header.name == "content-type" || header.name == "te" ||
      header.name == "host" || header.name == "user-agent") {
    return Error(codes::kBadSetting, fmt::format("the header {} is gRPC's own", header.name),
                 "leave it out");
  }
  if (!std::ranges::all_of(header.value, [](char c) { return c >= ' ' && c <= '~'; })) {
    return Error(codes::kBadSetting,
                 fmt::format("the value of the header {} is not printable ASCII", header.name),
                 "check it for line breaks and for characters that an editor has changed");
  }
  return header;
}

Result<Header> ParseHeader(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos) return MakeHeader("", "");
  return MakeHeader(text.substr(0, equals), text.substr(equals + 1));
}

Result<CredentialHelper> ParseCredentialHelper(std::string_view text, const std::string& base,
                                               const std::string& project_root) {
  constexpr std::string_view kWorkspace = "%workspace%";
  const size_t equals = text.find('=');
  CredentialHelper helper{.program = std::string(text.substr(equals + 1)), .folder = project_root};
  if (equals != std::string_view::npos) helper.hosts = AsciiLower(text.substr(0, equals));
  const size_t domain = helper.hosts.starts_with("*.") ? 2 : 0;
  if (helper.program.empty() || equals == 0 ||
      helper.hosts.find_first_of("*/", domain) != std::string::npos) {
    return Error(codes::kBadSetting,
                 fmt::format("'{}' is not a credential helper", Printable(text)),
                 "write PROGRAM, HOST=PROGRAM or *.DOMAIN=PROGRAM");
  }
  std::ranges::replace(helper.program, '\\', '/');
  if (helper.program.starts_with(kWorkspace))
    helper.program.replace(0, kWorkspace.size(), project_root);
  if (helper.program.find('/') != std::string::npos)
    helper.program = AbsolutePath(helper.program, base);
  return helper;
}

Status AddCredentials(const RemoteSettings& settings, EndpointOptions& options) {
  const Address& address = options.address;
  DB_ASSIGN(options.headers, HeadersOf(settings));
  if (const CredentialHelper* helper = HelperFor(settings.identity, address))
    options.ask_helper = [helper = *helper, address] { return AskHelper(helper, address); };
  if ((!options.headers.empty() || options.ask_helper) &&
      !MaySendSecret(address.server, address.tls, settings.insecure)) {
    return Error(codes::kFarmDenied, "the token would cross the network unencrypted",
                 "use grpcs://, or pass --remote-insecure");
  }
  if (!address.tls) return {};
  const RemoteIdentity& identity = settings.identity;
  if (identity.certificate_file.empty() != identity.key_file.empty()) {
    return Error(codes::kBadCertificate, "a client certificate and its key go together",
                 "give both --remote-cert and --remote-key");
  }
  DB_ASSIGN(options.authorities, ReadAuthorities(settings.ca_file));
  if (identity.key_file.empty()) return {};
  DB_ASSIGN(options.own, ReadKeyPair(identity.certificate_file, identity.key_file));
  return {};
}

}  // namespace databuild
