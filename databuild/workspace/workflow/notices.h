// Telling people what Data CI has found.
#pragma once
#include "repository/calls.h"

namespace databuild {

struct NoticeSettings {
  /// Each is empty when it is not used.
  std::string smtp;
  std::string webhook;
  std::string mail_from;
  /// For users who have no address.
  std::string mail_domain;
};

struct Notice {
  enum class Channel : uint8_t { kMail, kWebhook };

  Channel channel = Channel::kMail;
  repository::User user;
  repository::CommitInfo commit;
  std::vector<Diagnostic> failures;
  DATABUILD_FIELDS(channel, user, commit, failures)
};

/// After codes::kNotDelivered it is worth trying again.
Status Deliver(const NoticeSettings& settings, const Notice& notice);

}  // namespace databuild
