"""Passes a client's requests to the asset server on a port of loopback, with a fault in one blob.

Usage: faulty_http_proxy.py PORT DIGEST FAULT NUMBER
  cut BYTES       drops the connection after this much of each reply
  corrupt TIMES   changes a byte of the first replies
  hold 0          makes the file `holding`, and answers only once there is a file `go`
"""
import http.client
import http.server
import sys
import time
from pathlib import Path

port, digest, fault, number = int(sys.argv[1]), sys.argv[2], sys.argv[3], int(sys.argv[4])


class Relay(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    corrupted = 0

    def do_GET(self):
        server = http.client.HTTPConnection("127.0.0.1", port)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.request(self.command, self.path, sent, dict(self.headers))
        reply = server.getresponse()
        body = reply.read()
        server.close()
        if digest in self.path:
            body = self.spoil(body)
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def spoil(self, body):
        if fault == "cut":
            self.close_connection = True
            return body[:number]
        if fault == "corrupt" and Relay.corrupted < number:
            Relay.corrupted += 1
            return body[:-1] + bytes([body[-1] ^ 1])
        if fault == "hold":
            Path("holding").touch()
            while not Path("go").exists():
                time.sleep(0.01)
        return body


proxy = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Relay)
print(f"Listening on http://127.0.0.1:{proxy.server_port}", flush=True)
proxy.serve_forever()
