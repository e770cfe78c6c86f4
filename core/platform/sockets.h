// The system's sockets, for the files of this folder.
#pragma once

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
#else
#include <arpa/inet.h>
#include <sys/socket.h>
#endif

namespace databuild::native {

/// One that never waits, and that no child inherits. Negative on failure.
int OpenDatagramSocket();
void CloseSocket(int socket);

}  // namespace databuild::native
