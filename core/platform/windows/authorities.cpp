#include "core/platform/authorities.h"

#include "core/platform/windows/win32.h"

namespace databuild {

std::string SystemAuthorities() {
  std::string pem;
  const HCERTSTORE store = CertOpenSystemStoreW(0, L"ROOT");
  if (store == nullptr) return pem;
  for (const CERT_CONTEXT* each = nullptr;
       (each = CertEnumCertificatesInStore(store, each)) != nullptr;) {
    pem += win32::Narrow(win32::TextFrom([&](wchar_t* text, DWORD size) {
      DWORD written = size;
      return CryptBinaryToStringW(each->pbCertEncoded, each->cbCertEncoded,
                                  CRYPT_STRING_BASE64HEADER | CRYPT_STRING_NOCR, text, &written)
                 ? written
             : GetLastError() == ERROR_MORE_DATA ? size
                                                 : 0;
    }));
  }
  CertCloseStore(store, 0);
  return pem;
}

}  // namespace databuild
