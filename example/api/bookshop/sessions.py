import time

import jwt


def sign_in(reader, secret, seconds=3600):
    return jwt.encode({"reader": reader, "exp": int(time.time()) + seconds}, secret, algorithm="HS256")


def reader_of(token, secret):
    try:
        return jwt.decode(token, secret, algorithms=["HS256"])["reader"]
    except jwt.ExpiredSignature:
        return None
