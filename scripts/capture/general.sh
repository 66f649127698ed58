# Needs curl and openssl. The only server is its own, on the loopback address.
cat >serve.py <<'E'
import http.server, json, ssl
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        rows = [{"id": n, "note": "two  spaces", "price": 1.10} for n in range(60)]
        body = json.dumps(rows, indent=2) if self.path == "/rows" else "* TLSv1.3 is on\nquota spent"
        self.send_response(200 if self.path == "/rows" else 429)
        self.send_header("Retry-After", "90")
        self.end_headers()
        self.wfile.write(body.encode())
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("cert.pem", "key.pem")
server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
E
openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost 2>/dev/null
python serve.py >port 2>/dev/null &
server=$!; until [ -s port ]; do sleep 0.2; done; url=https://127.0.0.1:$(cat port)
record curl-tls "curl -vk $url/quota" 429 'Retry-After: 90' 'quota spent' '* TLSv1.3 is on'
record curl-tls-refused "curl -v $url/quota" 'self-signed certificate' '(60)'
record curl-json "curl -k $url/rows" 'two  spaces' 59
record curl-json-headers "curl -ski $url/rows" '200 OK' 'two  spaces'
kill $server

cat >emit.py <<'E'
import json, random, sys
random.seed(4)
for n in range(240):
    clock, kind = f"10:{n // 60:02}:{n % 60:02}", sys.argv[1]
    if kind == "access":
        status, took = (503 if n == 77 else 200), (48211 if n == 150 else random.randint(8, 95))
        print(f'10.0.0.{n % 200} - - [03/May/2026:{clock} +0000] "GET /item/{n} HTTP/1.1" {status} {took}')
    elif kind == "worker":
        print(f"[{clock}] INFO job {random.getrandbits(48):012x} done by worker-{n % 4}")
        if n in (90, 91):
            print(f"[{clock}] ERROR job for tenant {n * 11} lost its lease\n  at lease.renew (lease.js:{n})")
    elif kind == "jsonl":
        print(json.dumps({"time": clock, "level": "info", "n": n}))
    elif kind == "table":
        print(f"2026-05-03 {clock},{n},{random.randint(1, 999)}")
    elif kind == "bar":
        print(f"Epoch 1: {n * 100 // 239:3}%|{'#' * (n // 24):10}| {n + 1}/240")
E
record log-access 'python emit.py access' ' 503 ' 48211 /item/77
record log-worker 'python emit.py worker; exit 3' 'tenant 990' 'tenant 1001' lease.js:90 lease.js:91
record progress-lines 'python emit.py bar' 240/240
verbatim log-json-lines 'python emit.py jsonl'
verbatim data-table 'python emit.py table'
python emit.py worker >worker.log
verbatim log-tail 'tail -n 200 worker.log'
verbatim log-sed 'cd . && sed -n 1,200p worker.log'
verbatim grep-one-file 'grep -n INFO worker.log'

for shelf in fiction/crime fiction/sea 'non fiction' poetry; do
    mkdir -p "library/catalogue/$shelf"
    for n in $(seq 25); do printf 'title: %s\n  shelf: %s\nloan: open\n' "$n" "$shelf" >"library/catalogue/$shelf/book_$n.yml"; done
done
record find-sorted 'find library -type f | sort' book_25.yml 'non fiction' poetry
record grep-context 'grep -rn -A1 shelf library/catalogue/fiction' book_25.yml 'shelf: fiction/sea' 'loan: open'
record grep-no-numbers 'grep -r : library/catalogue/poetry' book_7.yml 'title: 25'
record ls-long 'ls -l library/catalogue/poetry library/catalogue/fiction/sea' book_25.yml
