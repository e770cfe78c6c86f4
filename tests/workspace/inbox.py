"""A mail server and a webhook on two loopback ports. Both append to the file `received`."""
import email
import email.policy
import http.server
import json
import sys

from aiosmtpd.controller import Controller


def keep(text):
    with open("received", "a", encoding="utf-8") as file:
        print(text, file=file)


class Mailbox:
    async def handle_DATA(self, _server, _session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        keep(f"mail {envelope.rcpt_tos[0]} {message['Subject']}")
        keep(message.get_body().get_content())
        return "250 OK"


class Hook(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        notice = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        keep(f"post {notice['user']} {notice['commit']} {notice['diagnostics'][0]['path']}")
        self.send_response(204)
        self.end_headers()


Controller(Mailbox(), hostname="127.0.0.1", port=int(sys.argv[1]), server_hostname="inbox").start()
with http.server.HTTPServer(("127.0.0.1", int(sys.argv[2])), Hook) as hooks:
    print("Listening on both", flush=True)
    hooks.serve_forever()
