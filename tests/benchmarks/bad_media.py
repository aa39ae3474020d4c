"""What large and hostile files and links cost: each one's note, its time, and the peak memory so far.

    python -m tests.benchmarks.bad_media

Links are served on loopback. Captions come from `google/vit-base-patch16-224`. Unix only.
"""

import asyncio
import gzip
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from pathlib import Path

from aiohttp import web

from memory import Audience, Memory
from persona.media import Preprocessor, decoders
from persona.settings import Settings
from persona.tools import Lookup
from persona.turn import Attachment, Trace, Turn
from tests.fakes.model import ScriptedModel
from tests.fakes.web import FakeWeb
from tests.persona.media.samples import blank_png, pdf, saved, sign


def files():
    from PIL import Image
    from sklearn.datasets import load_sample_image

    photo = Image.fromarray(load_sample_image("china.jpg"))
    large = photo.resize((8660, 5774))
    large.paste(sign("Summer Palace", (5200, 1000), at=(200, 100), letters=700), (3000, 300))
    return {
        "photo (loads the models)": saved(photo, "JPEG"),
        "PNG of 1.6 gigapixels": blank_png(40_000, 40_000),
        "PDF that inflates to 300 MB": pdf("Bomb", "text", padding=300_000_000),
        "JPEG cut in half": saved(photo, "JPEG")[:20_000],
        "strip of 1 by 60,000 pixels": blank_png(1, 60_000),
        "50-megapixel JPEG": saved(large, "JPEG"),
        "50-megapixel WebP": saved(large, "WEBP", method=0),
        "gzip": gzip.compress(bytes(100_000_000)),
    }


def stream(chunk, pause):
    async def handler(request):
        response = web.StreamResponse(headers={"Content-Type": "text/html"})
        await response.prepare(request)
        while True:
            await response.write(chunk)
            await asyncio.sleep(pause)

    return handler


def peak(who):
    return resource.getrusage(who).ru_maxrss / (10**6 if sys.platform == "darwin" else 10**3)


async def measure(memory, made):
    settings = Settings(captioner="google/vit-base-patch16-224")
    view, model = memory.view(Audience.owner()), ScriptedModel()
    print(f"deadline {settings.perceive_seconds:g} s; a decoder's cap {decoders.MEMORY_BYTES // 10**6} MB")
    async with FakeWeb() as fake:
        fake.pages |= {"x.test/endless": stream(bytes(65_536), 0), "x.test/dripping": stream(b"a", 0.5)}
        fake.serve("x.test/gzip-bomb", made.pop("gzip"), "text/html", **{"Content-Encoding": "gzip"})
        fake.redirect("x.test/loop", "/loop")
        preprocessor, lookup = Preprocessor(settings, memory, print, fake.fetcher()), Lookup(settings, memory)
        turns = {text: (text, []) for text in ("9**9**9", *(f"http://{place}" for place in fake.pages))}
        for name, (text, attachments) in (turns | {name: ("", [Attachment(made[name])]) for name in made}).items():
            turn, trace, start = Turn(text, "Me", datetime.now(), attachments=attachments), Trace(), time.perf_counter()
            notes = await preprocessor.perceive(turn, view, model, trace) + await lookup.look_up(turn, model, trace)
            seconds = time.perf_counter() - start
            print(f"{name:28} {seconds:5.2f} s {peak(resource.RUSAGE_SELF):5.0f} MB {notes} {trace.steps[-1].detail}")


if __name__ == "__main__":
    with ProcessPoolExecutor(1) as elsewhere:  # Making the files must not count towards the peak.
        made = elsewhere.submit(files).result()
    with tempfile.TemporaryDirectory() as home:
        asyncio.run(measure(Memory(Path(home)), made))
