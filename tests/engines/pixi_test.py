"""Stock PixiJS plays an atlas as it is exported."""
import base64
import json
import unittest

from art import saved
from browser import BrowserTest, pixels
from PIL import Image, ImageDraw
from programs import must, write_files

PLAY = """const [url, done] = arguments;
import("/node_modules/pixi.js/dist/pixi.mjs").then(async (PIXI) => {
  const app = new PIXI.Application();
  await app.init({width: 48, height: 48, backgroundAlpha: 0, preference: "webgl",
                  preserveDrawingBuffer: true, autoStart: false});
  const sheet = await PIXI.Assets.load(url);
  const run = [sheet, ...sheet.linkedSheets].flatMap((each) => each.animations["hero/run"] ?? []);
  const sprite = app.stage.addChild(new PIXI.AnimatedSprite(run, false));
  const shot = () => { app.render(); return app.canvas.toDataURL(); };
  const pictures = [];
  for (sprite.play(); pictures.length < sprite.totalFrames; sprite.update({deltaTime: 1}))
    pictures.push(shot());
  sprite.texture = PIXI.Texture.from("hero/a_large_one.png");
  const other = shot();
  sprite.texture = PIXI.Texture.from("hero/b_large_one.png");
  return {pictures: [...pictures, other, shot()], pages: sheet.linkedSheets.length + 1};
}).then(done, (error) => done({error: String(error)}));"""


def frame(number):
    image = Image.new("RGBA", (48, 48))
    area = number * 3, 20 - number, number * 3 + 9, 30
    ImageDraw.Draw(image).ellipse(area, (20 * number, 9, 99))
    return image


class Sprites(BrowserTest):

    def test_an_animation_and_further_pages(self):
        game = self.site / "game"
        images = {f"run_{i}": frame(i) for i in range(1, 12)}
        # Each fills a page.
        images |= {f"{name}_large_one": Image.new("RGBA", (120, 120), colour)
                   for name, colour in (("a", "red"), ("b", "teal"))}
        write_files(game, {f"assets/hero/{name}.png": saved(each) for name, each in images.items()})
        write_files(game, {
            "databuild.toml": '[project]\nname = "game"\n[targets.web]\ntexture = "web"\n',
            "assets/hero.atlas.json": json.dumps({"images": ["/hero/**"], "max_size": 128})})
        must(game, "export", "out")
        result = self.browser.execute_async_script(PLAY, "/game/out/hero.atlas.json")
        self.assertEqual((result.get("error"), result.get("pages")), (None, 3))
        self.assert_quiet_console()
        self.assertEqual(len(result["pictures"]), len(images))
        for picture, (name, image) in zip(result["pictures"], images.items()):
            drawn = pixels(base64.b64decode(picture.split(",")[1]))
            self.assertLess(abs(drawn - pixels(saved(image))[:48, :48]).max(), 4, name)


if __name__ == "__main__":
    unittest.main()
