#include "repository/module/messages.h"

#include "core/text.h"

// gRPC brings in windows.h, whose macro this is.
#undef GetMessage

namespace databuild::repository {

using Descriptor = google::protobuf::FieldDescriptor;

std::vector<std::string> SplitFieldNames(std::string_view list) {
  std::vector<std::string> names;
  for (const std::string_view name : Split(list, ',')) names.emplace_back(Trim(name));
  return names;
}

MessageField::MessageField(const Message& message, const std::string& name)
    : reflection_(*message.GetReflection()),
      field_(message.GetDescriptor()->FindFieldByName(name)) {
  GOOGLE_CHECK(field_ != nullptr) << message.GetTypeName() << " has no field " << name;
}

void MessageField::Set(Message& message, uint64_t number) const {
  switch (field_->cpp_type()) {
    case Descriptor::CPPTYPE_BOOL:
      return reflection_.SetBool(&message, field_, number != 0);
    case Descriptor::CPPTYPE_ENUM:
      return reflection_.SetEnumValue(&message, field_, static_cast<int>(number));
    case Descriptor::CPPTYPE_INT64:
      return reflection_.SetInt64(&message, field_, static_cast<int64_t>(number));
    default:
      return reflection_.SetUInt64(&message, field_, number);
  }
}

void MessageField::Set(Message& message, ByteView bytes) const {
  if (field_->is_repeated()) return reflection_.AddString(&message, field_, Bytes(bytes));
  reflection_.SetString(&message, field_, Bytes(bytes));
}

MessageField::Message& MessageField::Mutable(Message& message) const {
  return field_->is_repeated() ? *reflection_.AddMessage(&message, field_)
                               : *reflection_.MutableMessage(&message, field_);
}

uint64_t MessageField::Number(const Message& message) const {
  switch (field_->cpp_type()) {
    case Descriptor::CPPTYPE_BOOL:
      return reflection_.GetBool(message, field_) ? 1 : 0;
    case Descriptor::CPPTYPE_ENUM:
      // Our enums are a byte, and a larger value must not wrap round to a valid one.
      return std::min(static_cast<unsigned>(reflection_.GetEnumValue(message, field_)), 255U);
    case Descriptor::CPPTYPE_INT64:
      return static_cast<uint64_t>(reflection_.GetInt64(message, field_));
    default:
      return reflection_.GetUInt64(message, field_);
  }
}

Bytes MessageField::Text(const Message& message, int item) const {
  return field_->is_repeated() ? reflection_.GetRepeatedString(message, field_, item)
                               : reflection_.GetString(message, field_);
}

const MessageField::Message& MessageField::Inner(const Message& message, int item) const {
  return field_->is_repeated() ? reflection_.GetRepeatedMessage(message, field_, item)
                               : reflection_.GetMessage(message, field_);
}

}  // namespace databuild::repository
