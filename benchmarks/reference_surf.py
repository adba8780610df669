"""OpenCV's SURF, for `benchmarks.surf`. Runs under Python 3.7, the last with a wheel that has it.

Reads grey images from one .npz, and writes features and times to another.
"""

import sys
import time

import cv2
import numpy as np

THRESHOLD = 400
REPEATS = 5


def main() -> None:
    cv2.setNumThreads(1)
    surf, images, results = cv2.xfeatures2d.SURF_create(THRESHOLD), np.load(sys.argv[1]), {}
    for name in images:
        grey, seconds = images[name], []
        for _ in range(REPEATS if name.startswith("timed") else 1):
            start = time.perf_counter()
            keypoints, descriptors = surf.detectAndCompute(grey, None)
            seconds.append(time.perf_counter() - start)
        results[name + " points"] = np.array([keypoint.pt for keypoint in keypoints], np.float32).reshape(-1, 2)
        results[name + " descriptors"] = descriptors if keypoints else np.empty((0, 64), np.float32)
        results[name + " seconds"] = min(seconds)
    np.savez(sys.argv[2], **results)


if __name__ == "__main__":
    main()
