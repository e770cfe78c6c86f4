"""Commits a file, reads it back and is refused, knowing only proto/repository.proto.

Usage: python_client.py SOURCE_FOLDER URL
"""
import hashlib
import importlib
import subprocess
import sys
import tempfile

import grpc

SOURCE, URL = sys.argv[1:]

with tempfile.TemporaryDirectory() as folder:
    subprocess.run(["protoc", f"-I{SOURCE}/proto", f"--python_out={folder}", "repository.proto"],
                   check=True)
    sys.path.insert(0, folder)
    messages = importlib.import_module("repository_pb2")
channel = grpc.insecure_channel(URL.split("//")[1], [("grpc.enable_http_proxy", 0)])


def call(name, **fields):
    method = channel.unary_unary(f"/databuild.repository.v1.Repository/{name}")
    reply = method(getattr(messages, name + "Request")(**fields).SerializeToString(),
                   metadata=[("databuild-user-bin", b"pat")])
    return getattr(messages, name + "Reply").FromString(reply)


file = {"digest": hashlib.sha256(b"hello").digest(), "size": 5}
changes = [{"entry": {"path": b"hello.txt", "name": b"hello.txt", "guid": 1 << 48,
                      "content": {"file": file}}}]
call("Join", workspace=b"mine", branch=b"main")
call("Upload", upload=b"1", pieces=[{"file": file, "data": b"hello"}])
commit = call("Commit", workspace=b"mine", token=b"1", message=b"Greet", changes=changes).commit
print(f"commit {commit.id} by {commit.user.decode()}")
for entry in call("Pull", workspace=b"mine").entries:
    whole = {"file": entry.content.file, "size": entry.content.file.size}
    print(f"{entry.path.decode()}: {call('Download', ranges=[whole]).data[0].decode()}")
try:
    call("Commit", workspace=b"mine", token=b"2", changes=changes)
except grpc.RpcError as error:
    details = dict(error.trailing_metadata())["grpc-status-details-bin"]
    refusal = messages.Refusal.FromString(details)
    print(error.code().name, refusal.code, refusal.path.decode())
