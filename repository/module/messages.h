// Between the structs of repository/calls.h and their messages, field by field of the same name.
#pragma once
#include <google/protobuf/message.h>

#include "core/wire.h"
#include "repository/calls.h"

namespace databuild::repository {

inline constexpr const char* kUserHeader = "databuild-user-bin";

class MessageField {
 public:
  using Message = google::protobuf::Message;

  /// Ends the program when the message lacks the field, which is a mistake in the code.
  MessageField(const Message& message, const std::string& name);

  void Set(Message& message, uint64_t number) const;
  void Set(Message& message, ByteView bytes) const;
  Message& Mutable(Message& message) const;

  /// `item` is ignored unless the field repeats.
  uint64_t Number(const Message& message) const;
  Bytes Text(const Message& message, int item) const;
  const Message& Inner(const Message& message, int item) const;
  int Size(const Message& message) const { return reflection_.FieldSize(message, field_); }

 private:
  const google::protobuf::Reflection& reflection_;
  const google::protobuf::FieldDescriptor* field_;
};

std::vector<std::string> SplitFieldNames(std::string_view list);

template <typename Record>
const std::vector<std::string>& FieldNamesOf() {
  static const std::vector<std::string> kNames = SplitFieldNames(Record::FieldNames());
  return kNames;
}

template <typename Record>
void ToMessage(const Record& record, MessageField::Message& message);
template <typename Record>
void FromMessage(const MessageField::Message& message, Record& record);

template <typename T>
void WriteField(const T& value, const MessageField& field, MessageField::Message& message) {
  if constexpr (WireNumber<T>) {
    field.Set(message, static_cast<uint64_t>(value));
  } else if constexpr (std::is_same_v<T, Guid>) {
    field.Set(message, value.value);
  } else if constexpr (std::is_same_v<T, Digest>) {
    field.Set(message, value.view());
  } else if constexpr (std::is_same_v<T, std::string>) {
    field.Set(message, ByteView(value));
  } else if constexpr (WireRecord<T>) {
    ToMessage(value, field.Mutable(message));
  } else {
    for (const auto& item : value) WriteField(item, field, message);
  }
}

template <typename T>
void ReadField(const MessageField::Message& message, const MessageField& field, int item,
               T& value) {
  if constexpr (WireNumber<T>) {
    value = static_cast<T>(field.Number(message));
  } else if constexpr (std::is_same_v<T, Guid>) {
    value.value = field.Number(message);
  } else if constexpr (std::is_same_v<T, Digest>) {
    value = Digest::FromBytes(field.Text(message, item)).value_or(Digest{});
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = field.Text(message, item);
  } else if constexpr (WireRecord<T>) {
    FromMessage(field.Inner(message, item), value);
  } else {
    value.resize(field.Size(message));
    for (int i = 0; i < std::ssize(value); ++i) ReadField(message, field, i, value[i]);
  }
}

template <typename Record>
void ToMessage(const Record& record, MessageField::Message& message) {
  [[maybe_unused]] int index = 0;
  std::apply(
      [&](const auto&... values) {
        (WriteField(values, MessageField(message, FieldNamesOf<Record>()[index++]), message), ...);
      },
      record.Fields());
}

template <typename Record>
void FromMessage(const MessageField::Message& message, Record& record) {
  [[maybe_unused]] int index = 0;
  std::apply(
      [&](auto&... values) {
        (ReadField(message, MessageField(message, FieldNamesOf<Record>()[index++]), 0, values),
         ...);
      },
      record.Fields());
}

}  // namespace databuild::repository
