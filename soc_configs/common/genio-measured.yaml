# Written by validation/report.py.
version: 1
validation:
  mean_error:
    derived: by leaving one family of networks out of the fit at a time
    value: 10.0
  covers:
    derived: each takes a twentieth of some measured network's time
    value:
      - attention
      - convolution
      - copy
      - depthwise
      - depthwise on arm
      - elementwise
      - fp16
      - fp32 on arm
      - fully connected
      - int16 attention
      - int8
      - matrix product
      - matrix product on arm
      - normalization
      - pool
      - reduction
      - table
      - table on arm
      - transposed convolution
      - w4a16
  looseness:
    derived: from the slopes of the fit
    value:
      - attention = 0.002
      - call = 0.151
      - convolution = 0.049
      - convolution on arm = 0.213
      - copy = 0.206
      - copy on arm = 0.973
      - depthwise = 0.051
      - depthwise on arm = 1.000
      - elementwise = 0.052
      - fully connected = 0.002
      - matrix product = 0.001
      - matrix product on arm = 0.212
      - normalization = 0.128
      - pool = 0.072
      - reduction = 0.113
      - resize = 0.015
      - table on arm = 1.000
      - transposed convolution = 0.013
  networks:
    derived: by simulating the measured networks
    value:
      - action_resnet18_96x224x224 = convolution 21 11 52; copy 22 0 10; convolution 15 12 4; convolution 18 9 3; convolution 16 11 3; convolution 17 10 3
      - convnext_tiny = matrix product on arm 18 9 24; matrix product on arm 16 11 17; matrix product on arm 17 10 12; matrix product on arm 20 7 8; matrix product on arm 19 8 7; depthwise on arm 16 6 6; matrix product on arm 15 12 6; depthwise on arm 18 6 5; depthwise on arm 17 6 4; table on arm 20 0 2
      - densenet121 = convolution 17 10 10; convolution 15 10 9; copy 17 0 9; copy 19 0 8; copy 18 0 8; convolution 13 10 5; convolution 19 8 4; elementwise 18 0 4; elementwise 17 0 4; elementwise 19 0 4; convolution 15 9 3; convolution 17 9 3; convolution 19 7 3; convolution 17 8 3; convolution 20 7 3; copy 20 0 2
      - depth_anything_v2_small = matrix product 21 9 24; normalization 23 0 22; matrix product 19 11 14; attention 23 6 12; attention 19 10 12; matrix product 19 9 3; copy 19 0 3; normalization 19 0 2
      - efficientnet_b0 = convolution 19 5 11; convolution 20 4 10; depthwise 19 3 7; copy 17 0 6; depthwise 17 5 5; convolution 16 8 4; convolution 17 7 4; convolution 18 5 4; depthwise 18 3 3; elementwise 19 0 3; convolution 14 9 3; convolution 17 6 3; reduction 7 12 2; fully connected 10 10 2; convolution 16 7 2; elementwise 17 0 2; convolution 13 10 2
      - fastsam_s = copy 20 0 12; convolution 22 10 9; convolution 18 10 9; convolution 19 9 7; convolution 20 10 7; copy 21 0 6; convolution 17 11 4; convolution 20 8 4; convolution 19 10 3; convolution 18 11 3; convolution 20 9 2
      - mobilenet_v1 = convolution 17 9 33; copy 17 0 11; convolution 16 10 6; convolution 18 8 6; convolution 19 7 6; convolution 20 5 5; convolution 19 6 4; convolution 17 8 3; convolution 16 9 3; convolution 18 7 3; depthwise 17 3 3; depthwise 19 3 3; convolution 19 5 3; depthwise 18 3 3; fully connected 10 10 2
      - mobilenet_v2 = copy 17 0 12; convolution 19 5 8; convolution 16 7 7; convolution 20 4 6; fully connected 10 10 5; depthwise 19 3 5; depthwise 17 3 5; convolution 14 9 4; depthwise 18 3 4; convolution 17 7 4; convolution 17 5 3; convolution 16 6 3; depthwise 16 3 3; convolution 16 8 2
      - mobilenet_v3_small = copy 17 0 19; fully connected 10 10 8; fully connected 10 9 5; convolution 16 5 3; depthwise 16 3 3; convolution 18 5 3; convolution 15 7 2
      - piper_vocoder = copy 21 0 15; elementwise 21 0 12; convolution 21 7 9; convolution 20 8 9; convolution 21 8 8; convolution 20 9 8; copy 20 0 7; elementwise 20 0 5; convolution 18 9 4; elementwise 22 0 4; convolution 18 10 4; transposed convolution 20 8 2; transposed convolution 21 7 2
      - resnet101 = convolution 16 11 21; convolution 18 8 17; convolution 16 10 13; convolution 17 10 8; convolution 15 12 7; convolution 20 6 5; convolution 18 9 5; convolution 17 9 5; convolution 19 7 3; copy 17 0 3; convolution 19 8 3; convolution 15 11 2
      - resnet18 = convolution 15 12 22; convolution 18 9 14; convolution 16 11 13; convolution 17 10 12; copy 17 0 8; convolution 20 7 6; convolution 15 11 4; convolution 16 10 3; convolution 17 9 2
      - resnet50 = convolution 16 11 19; convolution 17 10 14; convolution 18 9 14; convolution 18 8 10; convolution 15 12 7; convolution 17 9 7; convolution 16 10 6; convolution 20 6 5; convolution 19 7 5; convolution 19 8 4; convolution 20 7 3; convolution 15 11 2
      - ssd_mobilenet_v1 = convolution 17 9 21; copy 18 0 10; convolution 17 10 5; depthwise 17 3 4; depthwise 19 3 4; convolution 20 5 4; depthwise 18 3 4; convolution 19 7 4; convolution 18 8 3; convolution 16 10 3; convolution 19 6 3; convolution 19 5 2; convolution 14 11 2
      - vgg16 = fully connected 12 15 36; convolution 19 12 13; convolution 20 11 12; convolution 22 9 6; convolution 21 10 6; fully connected 12 12 6; convolution 17 12 6; convolution 19 11 3; convolution 21 9 3; convolution 20 10 3
      - vggface = fully connected 12 15 35; convolution 19 12 13; convolution 20 11 11; convolution 22 9 6; convolution 21 10 6; fully connected 12 12 6; convolution 17 12 6; fully connected 11 12 4; convolution 19 11 3; convolution 21 9 3; convolution 20 10 3
      - vit_b_16_tanh = matrix product 19 10 50; matrix product 17 12 29; matrix product 17 10 7; normalization 19 0 3; copy 17 0 3; normalization 17 0 2; attention 19 6 2
      - whisper_tiny_encoder = attention 19 11 18; matrix product 19 9 15; matrix product 19 11 15; matrix product 21 9 15; attention 24 6 14; normalization 24 0 11; convolution 19 10 3; copy 19 0 2
      - yamnet = convolution 14 9 18; convolution 13 10 13; convolution 13 9 7; fully connected 9 10 6; copy 13 0 4; depthwise 14 3 3
      - yolo11n_obb_1024 = normalization 21 0 20; copy 22 0 8; convolution 20 9 7; convolution 20 6 5; convolution 21 7 5; convolution 22 5 5; convolution 22 6 5; convolution 18 9 3; convolution 19 7 3; convolution 19 8 3; depthwise 20 3 2; convolution 21 5 2; convolution 18 8 2; attention 16 10 2; convolution 18 10 2
      - yolo26n_obb_1024 = normalization 21 0 30; copy 22 0 7; convolution 20 6 4; convolution 21 7 4; convolution 22 5 4; convolution 22 6 4; attention 16 10 4; convolution 18 7 3; copy 21 0 3; convolution 18 9 3; convolution 19 8 2; convolution 20 9 2; depthwise 20 3 2; convolution 21 5 2; convolution 17 8 2
      - yolov10n_512 = copy 20 0 10; convolution 16 9 8; convolution 17 8 7; convolution 18 7 7; normalization 17 0 7; convolution 18 6 6; convolution 20 5 6; convolution 19 6 6; convolution 18 9 5; depthwise 18 3 3; convolution 18 8 3; convolution 19 7 3; convolution 19 5 3
      - yolov5s = copy 20 0 10; convolution 18 10 6; copy 21 0 5; convolution 19 8 4; convolution 17 11 3; convolution 19 9 3; convolution 22 7 3; convolution 18 11 2; convolution 21 8 2; convolution 20 9 2
      - yolov8n = copy 20 0 16; convolution 19 9 11; convolution 17 9 9; convolution 18 8 7; convolution 19 7 5; convolution 21 5 5; convolution 17 10 4; convolution 16 10 3; copy 19 0 3; convolution 19 8 3; convolution 20 5 2; convolution 20 7 2; convolution 20 6 2; convolution 19 6 2
      - yolov8n_seg_640 = convolution 19 9 12; copy 20 0 10; convolution 21 9 8; convolution 17 9 8; convolution 18 8 7; convolution 19 7 5; convolution 21 5 5; convolution 20 6 5; convolution 16 10 4; convolution 17 10 4; convolution 18 9 3; convolution 19 8 2; convolution 20 7 2; convolution 20 5 2
