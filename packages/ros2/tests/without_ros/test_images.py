import array
import math
import random
import struct
import unittest
from types import SimpleNamespace

from emberlink_ros.images import ENCODINGS, from_compressed, from_image


def image(encoding, width, height, step, data, is_bigendian=0):
    data = array.array("B", data)
    return SimpleNamespace(**locals())


class ImagesTest(unittest.TestCase):
    def test_padding_is_left_out(self):
        for encoding, width, pixel_format in [
            ("rgb8", 4, "rgb24"), ("bgr8", 4, "bgr24"), ("bgra8", 3, "bgra"), ("mono8", 12, "gray"),
            ("mono16", 6, "gray16le"), ("yuv422_yuy2", 6, "yuyv422"),
        ]:
            frame = from_image(image(encoding, width, 2, 15, range(30)), None)
            self.assertEqual(frame, (bytes([*range(12), *range(15, 27)]), (width, 2), pixel_format, False))

    def test_byte_orders(self):
        self.assertEqual(from_image(image("mono16", 2, 1, 4, b"abcd", is_bigendian=1), None).pixels, b"badc")
        self.assertEqual(from_image(image("yuv422", 2, 1, 4, b"UYVZ"), None).pixels, b"YUZV")

    def test_metres_become_millimetres_or_no_reading(self):
        metres = [1.2344, 65.5, 66, 0, -1, math.nan, math.inf, -math.inf]
        for order in "<>":
            frame = from_image(image("32FC1", 8, 1, 32, struct.pack(f"{order}8f", *metres), order == ">"), None)
            self.assertEqual(frame, (struct.pack("<8H", 1234, 65500, *[0] * 6), (8, 1), "gray16le", True))

    def test_the_config_may_say_what_is_depth(self):
        cases = [("16UC1", None), ("16UC1", False), ("mono16", True), ("mono8", True)]
        depths = [from_image(image(encoding, 1, 1, 2, b"ab"), depth).depth for encoding, depth in cases]
        self.assertEqual(depths, [True, False, True, False])

    def test_compressed_images(self):
        def convert(format, data):
            return from_compressed(SimpleNamespace(format=format, data=array.array("B", data)), None)

        jpeg, png = b"\xff\xd8\xff\xe0", b"\x89PNG\r\n"
        self.assertEqual(convert("rgb8; jpeg compressed bgr8", jpeg), (jpeg, None, "jpeg", False))
        self.assertEqual(convert("png", png), (png, None, "png", False))
        self.assertEqual(convert("16UC1; compressedDepth png", bytes(12) + png), (png, None, "png", True))
        # This one holds inverse depth, which would pass for millimetres.
        with self.assertRaisesRegex(ValueError, "list the raw topic"):
            convert("32FC1; compressedDepth png", bytes(12) + png)

    def test_any_shape_gives_a_whole_frame_or_a_value_error(self):
        chance, accepted = random.Random(1), 0
        for _ in range(5000):
            encoding = chance.choice([*ENCODINGS, "bayer_rggb8"])
            width, height, step = (chance.choice([0, 1, 2, 3, 4, 8, 17, 2**32 - 1]) for _ in range(3))
            try:
                frame = from_image(image(encoding, width, height, step, chance.randbytes(chance.randrange(80))), None)
            except ValueError:
                continue
            accepted += 1
            self.assertIn(len(frame.pixels) / (width * height), (1, 2, 3, 4))
        self.assertGreater(accepted, 100)
