#pragma once
#include <string_view>
#include <vector>

#include "schema/ddl_lexer.h"
#include "schema/ddl_syntax.h"

namespace databuild::schema {

/// Steps through tokens, and reads the phrases that several declarations share.
class TokenCursor {
 public:
  explicit TokenCursor(std::vector<Token> tokens) : tokens_(std::move(tokens)) {}

  const Token& Peek(size_t ahead = 0) const;
  const Token& Take();
  /// Whether a token is this word or symbol.
  bool Is(std::string_view text, size_t ahead = 0) const;
  bool Accept(std::string_view text);
  Status Expect(std::string_view symbol);
  Diagnostic Expected(std::string_view what) const;
  Status CheckDepth(int depth) const;

  Result<NameSyntax> Word(std::string_view what);
  Result<NameSyntax> QualifiedName(std::string_view what);
  Result<TypeSyntax> TypePhrase(int depth = 0);
  Result<Json> Value(int depth = 0);
  /// Appends any that come next.
  Status Annotations(std::vector<AnnotationSyntax>& annotations);

 private:
  Result<Json> Term(int depth);
  Result<Json> Scalar();
  Status Items(std::string_view close, std::vector<Json>& items, int depth);
  Status Members(Json& object, int depth);

  std::vector<Token> tokens_;
  size_t next_ = 0;
};

}  // namespace databuild::schema
