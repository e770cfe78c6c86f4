#include "schema/ddl_cursor.h"

#include <fmt/core.h>

#include <algorithm>

namespace databuild::schema {

const Token& TokenCursor::Peek(size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& TokenCursor::Take() {
  const Token& token = Peek();
  ++next_;
  return token;
}

bool TokenCursor::Is(std::string_view text, size_t ahead) const {
  return Peek(ahead).kind != Token::Kind::kString && Peek(ahead).text == text;
}

bool TokenCursor::Accept(std::string_view text) {
  if (!Is(text)) return false;
  ++next_;
  return true;
}

Status TokenCursor::Expect(std::string_view symbol) {
  if (Accept(symbol)) return {};
  return Expected(fmt::format("'{}'", symbol));
}

Diagnostic TokenCursor::Expected(std::string_view what) const {
  const Token& token = Peek();
  const std::string found = token.kind == Token::Kind::kEnd      ? "the end of the file"
                            : token.kind == Token::Kind::kString ? WriteJson(token.text)
                                                                 : fmt::format("'{}'", token.text);
  const bool conflict = Is("<") && Is("<", 1) && Is("<", 2);
  return Error(codes::kSchemaSyntax, fmt::format("expected {}, found {}", what, found),
               conflict ? "resolve the merge conflict" : fmt::format("write {} before it", what),
               token.at);
}

Status TokenCursor::CheckDepth(int depth) const {
  if (depth <= kMaxSchemaDepth) return {};
  return Error(codes::kTooDeep, fmt::format("this nests more than {} deep", kMaxSchemaDepth),
               "flatten it", Peek().at);
}

Result<NameSyntax> TokenCursor::Word(std::string_view what) {
  if (Peek().kind != Token::Kind::kWord) return Expected(what);
  const Token& token = Take();
  return NameSyntax{token.text, token.at};
}

Result<NameSyntax> TokenCursor::QualifiedName(std::string_view what) {
  DB_ASSIGN(NameSyntax name, Word(what));
  for (int parts = 1; Accept("."); ++parts) {
    DB_TRY(CheckDepth(parts));
    DB_ASSIGN(const NameSyntax part, Word("a name"));
    name.text += "." + part.text;
  }
  return name;
}

Result<TypeSyntax> TokenCursor::TypePhrase(int depth) {
  DB_TRY(CheckDepth(depth));
  TypeSyntax type;
  DB_ASSIGN(type.name, QualifiedName("a type"));
  if (Accept("<")) {
    do {
      DB_ASSIGN(type.arguments.emplace_back(), TypePhrase(depth + 1));
    } while (Accept(","));
    DB_TRY(Expect(">"));
  }
  if (!Accept("?")) return type;
  TypeSyntax optional{{"optional", type.name.at}};
  optional.arguments.push_back(std::move(type));
  return optional;
}

Result<Json> TokenCursor::Value(int depth) {
  DB_ASSIGN(Json first, Term(depth));
  if (!Is("|")) return first;
  Json terms = Json::Array();
  terms.at = first.at;
  terms.Push(std::move(first));
  while (Accept("|")) {
    DB_ASSIGN(terms.items.emplace_back(), Term(depth));
  }
  return terms;
}

Result<Json> TokenCursor::Term(int depth) {
  DB_TRY(CheckDepth(depth));
  const Position at = Peek().at;
  Json value = Json::Array();
  if (Is("{") && (Is("}", 1) || Is(":", 2) || Is("=", 2))) {
    Take();
    value = Json::Object();
    DB_TRY(Members(value, depth + 1));
  } else if (Is("[") || Is("(") || Is("{")) {
    const std::string& open = Take().text;
    DB_TRY(Items(open == "[" ? "]" : open == "(" ? ")" : "}", value.items, depth + 1));
  } else {
    DB_ASSIGN(value, Scalar());
  }
  value.at = at;
  return value;
}

Result<Json> TokenCursor::Scalar() {
  if (Accept("null")) return Json();
  if (Is("true") || Is("false")) return Json(Take().text == "true");
  if (Peek().kind == Token::Kind::kString) return Json(Take().text);
  if (Peek().kind != Token::Kind::kNumber) {
    DB_ASSIGN(NameSyntax name, QualifiedName("a value"));
    return Json(std::move(name.text));
  }
  Json number(0);
  number.text = Take().text;
  if (number.text != "1" || !Is("<") || !Is("<", 1)) return number;
  next_ += 2;
  number.text = Peek().text;
  const uint64_t bit = Peek().kind == Token::Kind::kNumber ? number.AsUint().value_or(64) : 64;
  if (bit > 63) return Expected("a bit number from 0 to 63");
  Take();
  return Json(uint64_t{1} << bit);
}

Status TokenCursor::Items(std::string_view close, std::vector<Json>& items, int depth) {
  while (!Accept(close)) {
    DB_ASSIGN(items.emplace_back(), Value(depth));
    if (!Accept(",") && !Is(close)) return Expected(fmt::format("',' or '{}'", close));
  }
  return {};
}

Status TokenCursor::Members(Json& object, int depth) {
  while (!Accept("}")) {
    if (Peek().kind == Token::Kind::kSymbol || Peek().kind == Token::Kind::kEnd) {
      return Expected("a key");
    }
    const Token& key = Take();
    if (object.Find(key.text) != nullptr) {
      return Error(codes::kDuplicateKey, fmt::format("duplicate key '{}'", key.text),
                   "keep one of them", key.at);
    }
    if (!Accept("=")) DB_TRY(Expect(":"));
    DB_ASSIGN(Json value, Value(depth));
    object.members.push_back({key.text, key.at, std::move(value)});
    if (!Accept(",") && !Is("}")) return Expected("',' or '}'");
  }
  return {};
}

Status TokenCursor::Annotations(std::vector<AnnotationSyntax>& annotations) {
  while (Is("@")) {
    const Position at = Take().at;
    AnnotationSyntax& annotation = annotations.emplace_back();
    DB_ASSIGN(annotation.name, Word("an annotation's name"));
    annotation.name.at = at;
    if (Accept("(")) DB_TRY(Items(")", annotation.arguments, 1));
  }
  return {};
}

}  // namespace databuild::schema
