// Preloaded into the cluster's processes, so that a bind to every interface binds to 127.0.0.1.
// The application master and the shuffle handler have no setting for their address, and a cluster
// without Kerberos runs any command for whoever can reach it. The JVMs are told to use IPv4 only.

#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dlfcn.h>
#include <string.h>

typedef int (*Bind)(int, const struct sockaddr *, socklen_t);

int bind(int socket, const struct sockaddr *address, socklen_t length) {
  Bind system_bind = (Bind)dlsym(RTLD_NEXT, "bind");
  struct sockaddr_in local;
  if (length < sizeof local || address->sa_family != AF_INET) return system_bind(socket, address, length);
  memcpy(&local, address, sizeof local);
  if (local.sin_addr.s_addr == htonl(INADDR_ANY)) local.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return system_bind(socket, (const struct sockaddr *)&local, sizeof local);
}
